name: hedging
title: A second copy cuts the tail, if it can overtake the first
story: |
  **Look.** `same-key` cuts the p99 wait from a second to about 350 ms, for some 5% more attempts.
  `new-key` is as fast, and sells the book twice: the copy that lost still arrives. In `key-held` the
  slow request is already at work and holds its key, so the second copy only waits behind it.
  `no-budget` has five workers, which are slow for the first 300 ms. Its queue never clears.

  **Explain.** Hedge only the slowest few percent, and keep the key. It helps when a request is slow
  on its way, not when the work itself is slow. Once a queue forms, every request is slow enough to
  be hedged, and the copies keep the queue long. A budget, as `same-key` has, stops that: each
  hedge costs a token.
figures: [latency_ms.p99, attempts / intents, duplicates]
load: {rate: 60, duration: 4s}
x-held-up: &held-up [{at: orders, kind: delay, for: 1s, probability: 0.05}]
defaults:
  client: {attempts: 3, deadline: 1500ms, hedge: {after: 300ms}, pool: {size: 1000}}
  gateway: {pool: {size: 1000}}
  orders: {work: {p50: 40ms, p99: 80ms}, on-cancel: finish}
lanes:
  - name: no-hedge
    client: {hedge: none}
    faults: *held-up
    expect: [latency_ms.p99 > 1000, hedges == 0]
  - name: same-key
    client: {budget: {tokens: 20, refill: 0.1}}
    faults: *held-up
    expect:
      - latency_ms.p99 < 800
      - hedges > 0 && attempts < 1.25 * intents
      - duplicates == 0
  - name: new-key
    client: {key: per-attempt}
    faults: *held-up
    expect: [latency_ms.p99 < 800, duplicates > 0]
  - name: key-held
    faults: [{at: orders, kind: slow, factor: 30, probability: 0.05}]
    expect: [latency_ms.p99 > 800, hedges > 0]
  - name: no-budget
    orders: {workers: 5}
    faults: [{at: orders, kind: slow, factor: 6, until: 300ms}]
    expect: [attempts > 1.8 * intents, latency_ms.p50 > 400]
lesson:
  chapter: Retries and load
  place: 370
  topic: A second copy
  setup: >
    An order takes about 40 ms, but one request in twenty is held up for a second on its way in. After 300 ms the client
    sends a second copy (a hedge) under the same key, and takes whichever answer comes first. Two other clients meet slow work instead.
  labels: {client: a second copy after 300 ms}
  question: What happens to the slowest waits, and at what cost?
  answers: [They stay at about a second, 'They fall to a third, for a few more attempts', 'They fall to a third, for twice the attempts']
  correct: 2
  picture: attempts
  figures: [latency_ms.p99, attempts / intents, duplicates]
  lanes:
    no-hedge: {role: trade-off, note: 'No extra load, and a long tail.'}
    same-key: {role: remedy, note: The copy overtakes the slow request.}
    new-key: {role: mistake, note: 'As fast, but each copy is a second order.'}
    key-held: {role: trade-off, note: The work is slow and holds the key. The copy waits.}
    no-budget: {role: mistake, note: 'Under overload, every request is hedged.'}
  takeaway: A hedge cuts the tail for a few percent of load. Keep the key, and pay for it from a budget.
  task:
    lane: no-budget
    text: After a slow moment, the copies keep this queue long. Let it clear, and keep hedging.
    controls:
      - label: Budget
        setting: client.budget
        options: {none: None, '{tokens: 10, refill: 0.1}': One for ten purchases}
        cure: '{tokens: 10, refill: 0.1}'
      - label: Second copy
        setting: client.hedge
        options: {'{after: 300ms}': After 300 ms, '{after: 100ms}': After 100 ms, none: Never}
    goals:
      At most 20% more attempts: attempts < 1.2 * intents
      The median wait is under 600 ms: latency_ms.p50 < 600
      Slow requests are still hedged: hedges > 0
  code:
    wrong: |
      go send(order, newKey())
      if slow(300 * time.Millisecond) {
          go send(order, newKey())
      }
    right: |
      go send(order, key)
      if slow(300*time.Millisecond) && budget.Take() {
          go send(order, key)
      }
