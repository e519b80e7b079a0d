name: retry-storm
title: The outage ends, and the retries keep the service down
story: |
  The order service can do about 50 orders a second, and gets 40. From second 2 to second 4 every
  request is held up for 1.5 s on its way in; after that all is perfectly healthy. Clients wait 1 s
  and try up to three times.

  **Predict.** How long after the outage is each lane back to normal?

  **Look.** Watch the confirmations second by second. `protected` is back once the held-up requests
  are through. `retries` never is: the backlog makes every request wait longer than its client will,
  so each comes three times, and 120 requests a second feed a queue that drains at 50. The workers
  are always busy, and all for callers who have left. On the live page it stays down from round to
  round.

  **Explain.** The outage was only the trigger; what keeps the service down is the load that its own
  slowness causes. `protected` has a retry budget, and a queue so short that whatever gets in is
  answered in time, while the rest is refused at no cost. Try each alone: the short queue is enough,
  while the budget only keeps the backlog from growing, and leaves it to drain slowly.
figures: [belief.confirmed, attempts, shed]
load: {rate: 40, duration: 9s}
faults:
  - {at: orders, kind: delay, for: 1500ms, from: 2s, until: 4s}
defaults:
  client:
    attempts: 3
    timeouts: {server: 1s}
    backoff: {base: 50ms, cap: 100ms}
    # Nothing may hold the storm back: no deadline travels, and no pool runs out.
    propagate: false
    pool: {size: 1000}
  gateway: {propagate: false, pool: {size: 1000}}
  orders: {workers: 20, work: 400ms, on-cancel: finish, deadline: none}
lanes:
  - name: retries
    expect:
      - sum(timeline[6:9], .confirmed) == 0
      - sum(timeline[6:9], .attempts) > 2.5 * sum(timeline[6:9], .intents)
  - name: protected
    client: {budget: {tokens: 10, refill: 0.1}}
    orders: {queue: 10}
    expect:
      - sum(timeline[6:9], .confirmed) > 0.6 * sum(timeline[6:9], .intents)
      - shed > 0
      - attempts <= 1.1 * intents + 10
