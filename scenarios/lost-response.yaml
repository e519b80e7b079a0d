name: lost-response
title: The order was placed, but the reply never came
story: |
  **Look.** Compare `orphans`, `duplicates` and the replays. Then follow one purchase that timed out
  through all three lanes: its second attempt *creates* an order under a fresh key, and *replays*
  the first order under the same key. A few orphans may remain even there: customers who lost
  all three replies.

  **Explain.** A timeout says that no answer came, not that nothing happened. Giving up leaves
  customers with orders that they know nothing of. A new key tells the server that this is a new
  purchase, so it sells the book again. The key must name the customer's purchase, not the attempt:
  then a retry is a safe way to ask what became of the first one.
figures: [duplicates, orphans, replayed]
load: {rate: 50, duration: 2s}
faults:
  - {at: orders, kind: drop-response, probability: 0.3}
defaults:
  client:
    attempts: 3
    deadline: 6s # never binds: three timeouts and two backoffs take under 3.5 s
    timeouts: {server: 1s}
lanes:
  - name: no-retry
    client: {attempts: 1}
    expect:
      - orphans > 0
      - attempts == intents
  - name: fresh-key
    client: {key: per-attempt}
    expect:
      - duplicates > 0
      - replayed == 0
  - name: same-key
    client: {key: per-intent}
    expect:
      - duplicates == 0
      - replayed > 0
      - orders == intents
      - lost == 0
expect:
  - lanes["fresh-key"].orders > lanes["same-key"].orders
  - lanes["same-key"].orphans < lanes["no-retry"].orphans
lesson:
  chapter: Timeouts
  place: 110
  topic: A reply is lost
  setup: >
    The order service commits every order that it gets, but three replies in ten vanish on the way back.
    The client sees only a timeout. Each request carries an idempotency key, which the client chooses.
  labels: {client: waits 1 s for an answer, orders: commits every order, database: orders and their keys}
  question: A client times out, and tries again with a new key. What does the ledger hold for that customer?
  answers:
    - One order, since the first attempt failed
    - One order, since the shop sees the same purchase
    - More than one order
  correct: 3
  picture: customers
  figures: [duplicates, orphans]
  lanes:
    no-retry: {role: mistake, note: Gives up. The customer has an order and does not know it (an orphan).}
    fresh-key: {role: mistake, note: 'Retries with a new key, so the shop sells the book again.'}
    same-key: {role: remedy, note: 'The same key gets the first order again. Only those who lose all three replies stay in doubt.'}
  takeaway: A timeout does not mean that nothing happened. Retry with the same key.
  task:
    lane: fresh-key
    text: Stop the duplicates, without leaving the customers in doubt.
    controls:
      - label: Key
        setting: client.key
        options: {per-attempt: New for each attempt, none: No key, per-intent: One for each purchase}
        cure: per-intent
      - label: Attempts
        setting: client.attempts
        options: {3: Three, 1: One}
    goals:
      No duplicates: duplicates == 0
      Most customers (85%) are confirmed: belief.confirmed >= 0.85 * intents
  code:
    wrong: |
      for range 3 {
          key := newKey()
          if send(order, key) == nil { break }
      }
    right: |
      key := newKey() // once for the purchase
      for range 3 {
          if send(order, key) == nil { break }
      }
