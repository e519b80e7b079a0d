name: crash-window
title: The process dies between the order and its key
story: |
  The order service's process really dies, just after it has written the fifth customer's order,
  and is started again. The client keeps retrying under the same key until it is back. The lanes
  play in turn, so that each has a crash of its own.

  **Predict.** One store commits the order and then records the key. The other commits both in one
  transaction. What does the retry find in each after the restart?

  **Look.** Both clients end up confirmed, and neither has seen anything but a brief outage. In
  `key-after-order` the order survived and its key did not, so the retry *creates* a second order.
  In `atomic` it *replays* the first.

  **Explain.** Between any two commits there is a moment at which the process can die, and with
  enough traffic every deploy will find it. Writing the key first only moves the damage: then the
  key survives without its order. The same goes for a key kept in a cache beside the database.
  The order and its key must be one write.
figures: [crashes, duplicates, replayed]
load: {rate: 5, duration: 1s}
faults:
  - {at: orders, kind: crash, point: after-order, intent: 5, first: 1}
defaults:
  client:
    # The retries must outlast the restart, also on a slow machine.
    attempts: 40
    deadline: 15s
    backoff: {kind: constant, base: 400ms}
lanes:
  - name: key-after-order
    orders: {idempotency: key-after-order}
    expect:
      - crashes == 1
      - belief.confirmed == intents
      - duplicates > 0
  - name: atomic
    orders: {idempotency: atomic}
    expect:
      - crashes == 1
      - belief.confirmed == intents
      - duplicates == 0 && orders == intents
      - replayed > 0
