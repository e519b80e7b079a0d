name: amplification
title: Retries multiply from layer to layer
story: |
  **Look.** Follow `every-layer` down: 30 attempts of the client's, 90 arrivals at orders, and 270
  at payments, or 27 for each customer. In `one-layer` only the order service retries, and payments
  gets 30. The customers fare the same in both: an order that is stored and not paid.

  **Explain.** Each layer takes the whole failure of the one beneath as a single attempt, so the
  counts multiply, and they do it at the moment when the service at the bottom can least bear it.
  Choose one layer to retry, usually the one next to the failure, and let the others pass its
  verdict on.
figures: [attempts, arrivals.orders, arrivals.payments]
load: {rate: 5, duration: 2s}
faults:
  - {at: payments, kind: status, status: 503}
x-pause: &pause {kind: constant, base: 20ms}
defaults:
  # No deadline binds, so the attempts alone decide the counts.
  client: {deadline: 14s, backoff: *pause}
  gateway: {deadline: 12s, backoff: *pause}
  orders:
    deadline: 10s
    payment: {attempts: 3, deadline: 8s, backoff: *pause}
lanes:
  - name: every-layer
    client: {attempts: 3}
    gateway: {attempts: 3}
    expect:
      - arrivals.gateway == 3 * intents
      - arrivals.orders == 9 * intents
      - arrivals.payments == 27 * intents
  - name: one-layer
    expect:
      - arrivals.orders == intents
      - arrivals.payments == 3 * intents
expect:
  - lanes["every-layer"].pending == lanes["one-layer"].pending
lesson:
  chapter: Retries and load
  place: 310
  topic: Three teams, three retry loops
  setup: >
    Payments is down, and answers 503 to everything. The client, the gateway and the order service were written
    by three teams, and each team chose a modest three attempts.
  labels: {client: three attempts, gateway: three attempts, orders: three attempts, payments: down}
  question: Three layers each make three attempts. How many calls does payments get for one purchase?
  answers: ['3', '9', '27', '81']
  correct: 3
  picture: calls
  figures: [intents, arrivals.payments]
  lanes:
    every-layer: {role: mistake, note: 'Each layer repeats all the attempts of the layer beneath it: 3 × 3 × 3.'}
    one-layer: {role: remedy, note: Only the order service retries. The others pass its answer on.}
  takeaway: Retries multiply from layer to layer. Retry in one layer only.
  task:
    lane: every-layer
    text: Keep some retries, but send payments at most three calls for each purchase.
    controls:
      - label: The client's attempts
        setting: client.attempts
        options: {3: '3', 2: '2', 1: '1'}
        cure: 1
      - label: The gateway's attempts
        setting: gateway.attempts
        options: {3: '3', 2: '2', 1: '1'}
        cure: 1
      - label: The order service's attempts
        setting: orders.payment.attempts
        options: {3: '3', 2: '2', 1: '1'}
    goals:
      At most three calls for each purchase: arrivals.payments <= 3 * intents
      A failed charge is tried again: arrivals.payments >= 2 * intents
  code:
    wrong: |
      retry(3, callGateway)  // in the client
      retry(3, callOrders)   // in the gateway
      retry(3, callPayments) // in orders
    right: |
      callGateway()          // in the client
      callOrders()           // in the gateway
      retry(3, callPayments) // in orders
