name: retry-budget
title: Retries buy success with load, and a budget caps the price
story: |
  **Look.** Without retries, about 50% are confirmed at a load of 1. With unlimited capacity, three retries would
  give 1 − 0.5⁴, about 94%, at a load of 1.88. But that is 75 requests a second for orders, which can do 55.
  Its queue grows until every request waits longer than its client will, and each timeout brings another retry. The budget allows
  a load of 1.1, and its ten starting tokens, for about 55%. The breaker is open most of the time: it spares the
  server nearly everything, and turns away customers of whom half would have been served.

  **Explain.** A limit on attempts bounds one request, but lets the total load grow with the
  failures, up to fourfold here. A budget bounds the total: while failures are rare, every one is
  retried, and when they are common, the extra load stays at a tenth. A breaker stops first
  attempts too, which suits a server that is down better than one that is half up.
figures: [belief.confirmed / intents, attempts / intents]
load: {rate: 80, duration: 4s}
faults:
  - {at: gateway, kind: status, status: 503, probability: 0.5}
defaults:
  client:
    attempts: 4
    timeouts: {server: 700ms}
    backoff: {base: 20ms, cap: 80ms}
    pool: {size: 200}
  gateway: {pool: {size: 200}}
  orders: {workers: 11, work: 200ms}
# Each range is five standard deviations to either side, for 320 intents.
lanes:
  - name: no-retry
    client: {attempts: 1}
    expect:
      - attempts == intents
      - abs(belief.confirmed / intents - 0.5) < 0.14
  - name: three-retries
    expect:
      - attempts > 2 * intents
      - timeouts.client.server > intents / 2
  - name: budget
    client: {budget: {tokens: 10, refill: 0.1}}
    expect:
      - 1.05 * intents < attempts <= 1.1 * intents + 10
      - abs(belief.confirmed / attempts - 0.5) < 0.135
      - stops.budget > 0
  - name: breaker
    client: {breaker: {failure-ratio: 0.3, window: 2s, open-for: 1s}}
    expect:
      - attempts < intents
      - stops.breaker > intents / 2
expect:
  - lanes["three-retries"].belief.confirmed < lanes["no-retry"].belief.confirmed
  - lanes["budget"].belief.confirmed > 1.25 * lanes["three-retries"].belief.confirmed
lesson:
  chapter: Retries and load
  place: 350
  topic: Half of the attempts fail
  setup: >
    A sale brings 80 purchases a second, and the order service can do 55. To protect it, the gateway refuses half
    of all attempts at random. A client waits 700 ms for an answer.
  labels: {client: 80 purchases a second, orders: can do 55 a second}
  question: With no retries, half of the customers are confirmed. How many with up to three retries?
  answers: [About 94%, About three quarters, Fewer than without retries]
  correct: 3
  picture: queue
  figures: [belief.confirmed / intents, attempts / intents]
  lanes:
    no-retry: {role: trade-off, note: 'Adds no load, and gets over no failure.'}
    three-retries: {role: mistake, note: 'The retries overload orders, whose queue grows until requests time out.'}
    budget: {role: remedy, note: 'Allows one retry for ten purchases, which orders can bear.'}
    breaker: {role: trade-off, note: 'Stops sending, and so turns away many who would be served.'}
  takeaway: Retries add the most load when the server can least bear it. Cap them with a budget.
  task:
    lane: three-retries
    text: Keep retrying, but without overloading the order service.
    controls:
      - label: Attempts
        setting: client.attempts
        options: {4: Four, 6: Six, 1: One}
      - label: Retry budget
        setting: client.budget
        options: {none: None, '{tokens: 10, refill: 2}': Two retries for each purchase, '{tokens: 10, refill: 0.1}': One for ten purchases}
        cure: '{tokens: 10, refill: 0.1}'
    goals:
      At least 45% are confirmed: belief.confirmed >= 0.45 * intents
      Some failures are retried: attempts > intents
      The load grows by at most a fifth: attempts <= 1.2 * intents
  code:
    wrong: |
      if failed && attempts < 4 {
          retry()
      }
    right: |
      tokens = min(tokens+0.1, 10) // each purchase
      ...
      if failed && attempts < 4 && tokens >= 1 {
          tokens--
          retry()
      }
