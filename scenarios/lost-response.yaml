name: lost-response
title: The order was placed, but the reply never came
story: |
  The order service commits every order it is sent, but three replies in ten vanish on the way
  back. The client sees only a timeout.

  **Predict.** One client gives up, one retries with a new idempotency key, and one retries with
  the key it used before. Each wants 100 orders. How many does the ledger hold for each?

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
