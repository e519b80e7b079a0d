name: external-effect
title: One order, two charges, or none
story: |
  The order service stores each order as `pending`, charges for it at another service, and marks it
  paid. Payments is unwell: it refuses some calls, and on others it takes the money and drops the
  connection. The order service tries twice. The customer does not try again.

  **Predict.** The order store is atomic, and no lane will have a duplicate order. Can a customer
  still pay twice? Can one get an order and never pay?

  **Look.** Compare `charges` with the 200 orders. With a fresh key for each call, some customers
  are charged twice. A key derived from the order's id ends that, but about a quarter of the orders
  are not marked as paid: most were charged, and some not. `recovery` repeats those charges after the load, under
  the same keys, until every order has exactly one. Its orphans remain: someone must still tell
  those customers.

  **Explain.** A transaction ends at the edge of its database. To reach beyond it, first commit what
  you mean to do, then do it under a key that can be derived again from what you committed, and have
  something come back for whatever is left unfinished.
figures: [double_charges, unpaid, pending - unpaid]
load: {rate: 50, duration: 4s}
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
