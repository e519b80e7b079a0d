name: concurrent-duplicate
title: The retry arrives while the first attempt is still at work
story: |
  **Look.** `check-then-insert` does no better than `none`: both attempts look for the key before
  either has committed, so both create an order. In `atomic-wait` the retry waits for the key and
  then replays the order. In `atomic-reject` it gets 409 `in-progress`, and comes back a second
  later.

  **Explain.** A retry after a timeout is the very request most likely to overlap the first, so a
  check that passes every test made one request at a time fails just when it is needed. Let the
  database decide, with a unique constraint in the order's own transaction. Both `atomic` lanes have
  one. They also note in memory which keys are in use, so that the retry can wait or be sent away.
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
lesson:
  chapter: Idempotency
  place: 220
  topic: Two attempts at once
  setup: >
    Each first attempt is held up for 1.5 s on its way in, and an order takes 1 s of work. The client gives up
    after 2 s and retries with the same key, while the order service is still at work on the first attempt.
  labels: {client: retries after 2 s with the same key, orders: 1 s of work for an order}
  question: A server looks for the key, does the work, and then stores the order with its key. Is it safe from this retry?
  answers:
    - Yes, the retry finds the key
    - No, it makes a second order
    - No, the retry gets an error
  correct: 2
  picture: sequence
  figures: [duplicates, replayed]
  lanes:
    none: {role: mistake, note: 'Ignores keys, so each attempt makes an order.'}
    check-then-insert: {role: mistake, note: Both attempts look for the key before either has stored it.}
    atomic-wait: {role: remedy, note: 'The first holds the key. The retry waits, and gets a replay.'}
    atomic-reject: {role: remedy, note: 'The first holds the key. The retry gets 409, and comes back.'}
  takeaway: Checking first is a race. Let a unique constraint decide, in the order's own transaction.
  task:
    lane: check-then-insert
    text: Give every customer exactly one confirmed order.
    controls:
      - label: The store
        setting: orders.idempotency
        options: {check-then-insert: 'Checks, then inserts', key-after-order: Stores the key afterwards, atomic: Has a unique key}
        cure: atomic
      - label: Attempts
        setting: client.attempts
        options: {5: Five, 1: One}
    goals:
      No duplicates: duplicates == 0
      Every customer is confirmed: belief.confirmed == intents
  code:
    wrong: |
      SELECT * FROM keys WHERE key = ?;
      -- not found, by both attempts
      INSERT INTO orders ...;
    right: |
      BEGIN;
      INSERT INTO keys ...; -- key is UNIQUE
      -- on a conflict: roll back, and replay
      INSERT INTO orders ...;
      COMMIT;
