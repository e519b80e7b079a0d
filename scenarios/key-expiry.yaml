name: key-expiry
title: A key that has been forgotten is a new request
story: |
  The order service keeps a key for 1 s, and the client comes back after 2 s. Read that as a day's
  retention and a phone that was offline for the weekend. Three first replies in ten are lost.

  **Predict.** The client does everything right: the same key, the same order. Is its retry safe?

  **Look.** In `late-retry` every retry creates a second order. In `reconcile` the client first
  looks the order up by its own reference, finds it, and sends nothing. In `unique-reference` the
  server allows one order for each reference, and replays it although the key is gone.

  **Explain.** An idempotency key is a promise with an end date, so a client must stop relying on it
  before the server forgets. Beyond that, only something that lives as long as the order can help:
  a business id. A lookup needs no change to how orders are stored, but can miss an order that is
  still on its way. A constraint cannot.
figures: [duplicates, lookups, replayed]
load: {rate: 40, duration: 2s}
faults:
  - {at: gateway, kind: reset, probability: 0.3, first: 1}
defaults:
  client:
    attempts: 2
    deadline: 10s
    backoff: {kind: constant, base: 2s}
  orders: {key-ttl: 1s}
lanes:
  - name: late-retry
    expect:
      - duplicates > 0
      - duplicates == faults[0].fired
      - replayed == 0
  - name: reconcile
    client: {reconcile: true}
    expect:
      - duplicates == 0 && belief.confirmed == intents
      - lookups == faults[0].fired
      - attempts == intents
  - name: unique-reference
    orders: {unique-reference: true}
    expect:
      - duplicates == 0 && belief.confirmed == intents
      - replayed == faults[0].fired
