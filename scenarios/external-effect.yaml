name: external-effect
title: One order, two charges, or none
story: |
  **Look.** Compare `charges` with the 100 orders. With a fresh key for each call, some customers
  are charged twice. A key derived from the order's id ends that, but many orders are still
  not marked as paid: some of those were charged, and some not. `recovery` repeats those charges after
  the load, under the same keys, until every order has exactly one. Its orphans remain: someone must still tell
  those customers.

  **Explain.** A transaction ends at the edge of its database. To reach beyond it, first commit what
  you mean to do, then do it under a key that can be derived again from what you committed, and have
  something come back for whatever is left unfinished.
figures: [double_charges, unpaid, pending - unpaid]
load: {rate: 50, duration: 2s}
faults:
  - {at: payments, kind: status, status: 503, probability: 0.3}
  - {at: payments, kind: reset, probability: 0.3}
defaults:
  orders:
    payment: {attempts: 2}
lanes:
  - name: fresh-key
    orders: {payment: {key: per-attempt}}
    expect:
      - duplicates == 0
      - double_charges > 0
  - name: derived-key
    expect:
      - double_charges == 0
      - pending > 0
      - charges < orders
  - name: recovery
    orders: {payment: {recover: true}}
    expect:
      - double_charges == 0
      - pending == 0
      - charges == orders
      - recovery_calls > 0
lesson:
  chapter: Idempotency
  place: 250
  topic: Taking the payment
  setup: >
    The order service stores each order, charges for it at payments, and marks it as paid. Payments refuses
    some calls, and on others it takes the money and drops the connection. The order service tries twice.
  labels: {client: does not retry, orders: two attempts at payments, database: no duplicate orders}
  question: The database makes sure that no order is stored twice. What can still go wrong with the money?
  answers:
    - Nothing
    - A customer can pay twice
    - A customer can get an order and never pay
    - Both of those
  correct: 4
  picture: customers
  figures: [double_charges, unpaid]
  lanes:
    fresh-key: {role: mistake, note: 'Each call to payments has a new key, so a retry can charge again.'}
    derived-key: {role: mistake, note: 'The key comes from the order''s id, but nobody finishes a failed charge.'}
    recovery: {role: remedy, note: 'Also finishes failed charges later, so all pay once. The orphans must still be told.'}
  takeaway: A transaction ends at its database. Derive the payment's key from the order, and come back for what is unfinished.
  task:
    lane: fresh-key
    text: Charge every order exactly once.
    controls:
      - label: The payment's key
        setting: orders.payment.key
        options: {per-attempt: New for each call, derived: From the order's id}
        cure: derived
      - label: Attempts at payments
        setting: orders.payment.attempts
        options: {2: Two, 1: One, 3: Three}
      - label: Finish pending orders later
        setting: orders.payment.recover
        options: {false: 'No', true: 'Yes'}
        cure: true
    goals:
      Nobody pays twice: double_charges == 0
      Every order is paid: pending == 0
  code:
    wrong: |
      db.Insert(order)
      retry(func() { charge(order, newKey()) })
    right: |
      db.Insert(order, "pending")
      if charge(order, keyOf(order.ID)) == nil {
          db.MarkPaid(order)
      }
      // A job repeats this for each pending order.
