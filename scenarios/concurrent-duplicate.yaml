name: concurrent-duplicate
title: The retry arrives while the first attempt is still at work
story: |
  An order takes 1 s of work, and each first attempt is held up for 1.5 s on its way in. The client
  gives up on it after 2 s and retries under the same key, while the order service is still only
  halfway through the first.

  **Predict.** One store ignores keys. One looks for the key, does the work, and then stores the
  order with its key. Two leave the decision to a unique constraint. Which of them sell a book
  twice?

  **Look.** `check-then-insert` does no better than `none`: both attempts look for the key before
  either has committed, so both create an order. In `atomic-wait` the retry waits for the key and
  then replays the order. In `atomic-reject` it gets 409 `in-progress`, and comes back a second
  later.

  **Explain.** A retry after a timeout is the very request most likely to overlap the first, so a
  check that passes every test made one request at a time fails just when it is needed. Let the
  database decide, with a unique constraint in the order's own transaction. Whether the loser waits
  or is sent away is then a matter of taste.
figures: [duplicates, replayed, answers.in_progress]
load: {rate: 10, duration: 1s}
faults:
  - {at: orders, kind: delay, for: 1500ms, first: 1}
defaults:
  client:
    attempts: 5
    deadline: 12s
    timeouts: {server: 2s}
    backoff: {kind: constant, base: 20ms}
  orders: {work: 1s, on-cancel: finish}
lanes:
  - name: none
    orders: {idempotency: none}
    expect:
      - duplicates > 0
      - replayed == 0
  - name: check-then-insert
    orders: {idempotency: check-then-insert}
    expect:
      - duplicates > 0
  - name: atomic-wait
    orders: {in-flight: wait}
    expect:
      - duplicates == 0 && orders == intents
      - replayed > 0
      - answers.in_progress == 0
  - name: atomic-reject
    orders: {in-flight: reject}
    expect:
      - duplicates == 0 && orders == intents
      - answers.in_progress > 0
