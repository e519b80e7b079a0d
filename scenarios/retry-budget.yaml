name: retry-budget
title: Retries buy success with load, and a budget caps the price
story: |
  The gateway refuses half of all attempts, at random. One client never retries, and three retry up
  to three times: one freely, one from a budget that earns a tenth of a retry for each purchase, and
  one behind a breaker that opens when 30% of its attempts fail.

  **Predict.** For each lane, what share of the 400 customers gets an order, and how many attempts
  does the struggling server get for each customer?

  **Look.** Without retries, about 50% at a load of 1. Three retries give 1 − 0.5⁴, about 94%, at a
  load of about 1.88. The budget allows a load of 1.1, and its ten starting tokens, for about 55%.
  The breaker is open most of the time: it spares the server nearly everything, and turns away
  customers of whom half would have been served.

  **Explain.** A limit on attempts bounds one request, but lets the total load grow with the
  failures, up to fourfold here. A budget bounds the total: while failures are rare, every one is
  retried, and when they are common, the extra load stays at a tenth. A breaker stops first
  attempts too, which suits a server that is down better than one that is half up.
figures: [belief.confirmed / intents, attempts / intents]
load: {rate: 80, duration: 5s}
faults:
  - {at: gateway, kind: status, status: 503, probability: 0.5}
defaults:
  # No deadline binds, so the draws alone decide the counts.
  client:
    attempts: 4
    deadline: 14s
    backoff: {base: 20ms, cap: 80ms}
  gateway: {deadline: 12s}
  orders: {deadline: 10s}
# Each range is five standard deviations to either side, for 400 intents.
lanes:
  - name: no-retry
    client: {attempts: 1}
    expect:
      - attempts == intents
      - abs(belief.confirmed / intents - 0.5) < 0.125
  - name: three-retries
    expect:
      - abs(attempts / intents - 1.875) < 0.264
      - abs(belief.confirmed / intents - 0.9375) < 0.061
  - name: budget
    client: {budget: {tokens: 10, refill: 0.1}}
    expect:
      - 1.05 * intents < attempts <= 1.1 * intents + 10
      - abs(belief.confirmed / attempts - 0.5) < 0.12
      - stops.budget > 0
  - name: breaker
    client: {breaker: {failure-ratio: 0.3, window: 2s, open-for: 1s}}
    expect:
      - attempts < intents
      - stops.breaker > intents / 2
