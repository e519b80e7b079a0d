name: accepted-not-committed
title: Accepted is not committed
story: |
  **Look.** `answer-first` is quick, and every customer is confirmed. But the orders that were in its
  memory when it died are not in the ledger, and nobody sends them again. In `commit-first` the same
  customers get an error, retry under the same key, and have their orders.

  **Explain.** A retry can repair only a failure that the client hears of. Once a service has
  answered 2xx, the order is its own to keep, so it must be on disk first. That does not rule out
  202: commit the request to a durable queue, answer, and do the slow work afterwards. A queue in
  memory, or a goroutine, is not durable.
figures: [lost, belief.confirmed, orders]
load: {rate: 10, duration: 1s}
faults:
  - {at: orders, kind: crash, point: before-commit, intent: 4, first: 1}
defaults:
  client:
    # The retries must outlast the restart, also on a slow machine.
    attempts: 40
    deadline: 15s
    backoff: {kind: constant, base: 300ms}
  orders: {work: 450ms}
lanes:
  - name: answer-first
    orders: {answer: before-commit}
    expect:
      - crashes == 1
      - belief.confirmed == intents
      - lost > 0 && orders == intents - lost
  - name: commit-first
    expect:
      - crashes == 1
      - belief.confirmed == intents
      - lost == 0 && orders == intents
lesson:
  chapter: Idempotency
  place: 235
  topic: A quick answer
  setup: >
    An order takes 450 ms, so one service answers "202 Accepted" at once and does the work afterwards. Then its
    process really dies, and is started again. The client retries every failure with the same key.
  labels: {client: retries with the same key, orders: 450 ms an order}
  question: What becomes of the orders that were accepted just before the crash?
  answers:
    - The client's retries place them
    - The service finishes them after the restart
    - They are gone, and nobody knows
  correct: 3
  picture: customers
  figures: [belief.confirmed, lost]
  lanes:
    answer-first: {role: mistake, note: 'The accepted orders were only in memory. Their customers saw success, so none retried.'}
    commit-first: {role: remedy, note: 'Answers after the commit. The crash looks like a failure, so the retries repair it.'}
  takeaway: A client retries only what it sees fail. Write the request to disk before you answer, even with 202.
  task:
    lane: answer-first
    text: Get through the crash with a real order for every customer.
    controls:
      - label: Attempts
        setting: client.attempts
        options: {40: Until the service is back, 1: One}
      - label: The service answers
        setting: orders.answer
        options: {before-commit: At once, after-commit: After the commit}
        cure: after-commit
    goals:
      No lost orders: lost == 0
      Every customer is confirmed: belief.confirmed == intents
  code:
    wrong: |
      go db.Insert(order) // a crash loses it
      w.WriteHeader(http.StatusAccepted)
    right: |
      // Or insert it into a durable queue.
      if err := db.Insert(order); err != nil {
          return err // the client will retry
      }
      w.WriteHeader(http.StatusCreated)
