name: stale-connection
title: The pooled connection was dead before you used it
story: |
  Something in front of the gateway forgets a connection that has been idle for 500 ms, tells nobody,
  and resets it at its next use, as load balancers and NAT gateways do after some minutes. Business
  is slow: one order a second.

  **Predict.** Two clients keep idle connections for 30 s, and one for 100 ms. Which orders fail?
  Would more traffic make it better or worse?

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
      - belief.unknown > 0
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
