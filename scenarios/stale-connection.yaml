name: stale-connection
title: The pooled connection was dead before you used it
story: |
  **Look.** In `long-idle` every second order fails at once, on a reused connection; the next one
  dials afresh and works. The client cannot know that the order was never handled, so the outcome is
  `unknown`. `retry` meets a reset on every order after the first, since each retry leaves a connection
  in the pool. It gets over each on a new connection, under the same key. `short-idle` never meets one.

  **Explain.** This fault hides under load and comes out at night. Close idle connections sooner than
  anything on the path does. Since you will not know of everything on the path, also be ready for
  the reset: drop the connection, keep the key, and send again.
figures: [belief.unknown, belief.confirmed, attempts]
load: {rate: 1, duration: 5s}
faults:
  - {at: gateway, kind: stale-connection, after: 500ms}
lanes:
  - name: long-idle
    expect:
      - belief.unknown > 0 && abs(2 * belief.unknown - intents) <= 1
      - belief.unknown == faults[0].fired
      - orders == belief.confirmed
  - name: retry
    client: {attempts: 3}
    expect:
      - faults[0].fired > 0
      - belief.confirmed == intents && orders == intents
  - name: short-idle
    client: {pool: {idle: 100ms}}
    expect:
      - faults[0].fired == 0
      - belief.confirmed == intents && attempts == intents
lesson:
  chapter: Connections
  place: 420
  topic: A quiet night
  setup: >
    A load balancer in front of the gateway forgets a connection that has been idle for 500 ms, and tells nobody.
    Business is slow: one order a second. The client keeps idle connections for 30 s.
  labels: {client: keeps idle connections for 30 s}
  question: Every service is healthy, and the client does not retry. Which of its orders fail?
  answers: [None, Every second one, All but the first]
  correct: 2
  picture: customers
  figures: [belief.confirmed, attempts]
  lanes:
    long-idle: {role: mistake, note: A reused connection is dead and gets a reset. The next order connects anew and works.}
    retry: {role: trade-off, note: 'Meets the resets too, and gets over each with one more attempt.'}
    short-idle: {role: remedy, note: 'Closes idle connections after 100 ms, before the network forgets them.'}
  takeaway: Close idle connections sooner than anything on the path does, and be ready for a reset anyway.
  task:
    lane: long-idle
    text: Confirm every order at the first attempt.
    controls:
      - label: Keep idle connections for
        setting: client.pool.idle
        options: {30s: 30 s, 5s: 5 s, 100ms: 100 ms}
        cure: 100ms
      - label: Attempts
        setting: client.attempts
        options: {1: One, 3: Three}
    goals:
      Every customer is confirmed: belief.confirmed == intents
      No order needs a retry: attempts == intents
  code:
    wrong: |
      // The load balancer forgets after 60 s.
      transport.IdleConnTimeout = 90 * time.Second
    right: |
      // The load balancer forgets after 60 s.
      transport.IdleConnTimeout = 30 * time.Second
