name: crash-window
title: The process dies between the order and its key
story: |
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
lesson:
  chapter: Idempotency
  place: 230
  topic: A crash
  setup: >
    The order service's process really dies, just after it has written the fifth customer's order, and is
    started again. The client retries with the same key until the service is back.
  labels: {client: retries with the same key, database: orders and their keys}
  question: A server commits the order, and then its key. It dies in between. What does the retry get after the restart?
  answers: [A second order, The first order again, An error]
  correct: 1
  picture: sequence
  figures: [duplicates, replayed]
  lanes:
    key-after-order: {role: mistake, note: 'Two commits. The order survived and its key did not, so the retry looks new.'}
    atomic: {role: remedy, note: 'One commit for both. The key survived with its order, so the retry is a replay.'}
  takeaway: A process can die between any two commits. Commit the order and its key as one.
  task:
    lane: key-after-order
    text: Get through the crash with exactly one confirmed order for each customer.
    controls:
      - label: The store commits
        setting: orders.idempotency
        options: {key-after-order: 'The order, then the key', none: Only the order, atomic: Both at once}
        cure: atomic
      - label: Attempts
        setting: client.attempts
        options: {40: Until the service is back, 1: One}
    goals:
      No duplicates: duplicates == 0
      Every customer is confirmed: belief.confirmed == intents
  code:
    wrong: |
      db.Insert(order)
      // a crash here loses the key
      cache.Set(key, order.ID)
    right: |
      tx := db.Begin()
      tx.Insert(order)
      tx.Insert(key, order.ID)
      tx.Commit()
