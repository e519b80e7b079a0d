name: nested-deadlines
title: Inner limits fire first, and a deadline must travel
story: |
  In `innermost-first` the payment service hangs. Each caller allows a little more than the one
  beneath it: the payment 2 s, orders 4 s, the gateway 5 s and the client 6 s.

  In the other two lanes an order takes 3 s of work that a hang-up does not interrupt, and the
  client waits only 1 s. One client says so in `Request-Timeout-Ms`, and one does not.

  **Predict.** Which of the four limits fires in the first lane, and what does the client get? In
  the other two, what does the order service do after the client has left?

  **Look.** In `innermost-first` only the order service times out, after 2 s, and the client gets
  a prompt 504 that names its pending order. In `not-propagated` the service works on for 2 s for
  each customer who has left, and then commits an order that nobody will hear of. In `propagated`
  it stops when the client does, and the ledger stays empty.

  **Explain.** Let limits shrink on the way in: then the caller nearest to the trouble notices it
  first, and the others still have time to pass on what it found. But a service cannot guess how
  long its caller will wait. Send what is left of the deadline with every request, and let each hop
  take the lesser of that and its own.
figures: [wasted_ms.orders, orphans, latency_ms.p50]
load: {rate: 5, duration: 2s}
lanes:
  - name: innermost-first
    client: {deadline: 6s}
    gateway: {deadline: 5s}
    orders: {deadline: 4s, payment: {deadline: 2s}}
    payments: {work: 10s}
    expect:
      - timeouts.orders.server == intents
      - timeouts.client.server + timeouts.gateway.server == 0
      - answers.doubtful == intents
      - 2000 <= latency_ms.p50 < 4000
  - name: not-propagated
    client: {deadline: 1s, propagate: false}
    orders: {work: 3s, on-cancel: finish}
    expect:
      - wasted_ms.orders > 1500 * intents
      - orphans == intents
  - name: propagated
    client: {deadline: 1s, propagate: true}
    orders: {work: 3s, on-cancel: finish}
    expect:
      - wasted_ms.orders < 500 * intents
      - orders == 0
