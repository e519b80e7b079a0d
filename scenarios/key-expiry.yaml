name: key-expiry
title: A key that has been forgotten is a new request
story: |
  **Look.** In `late-retry` every retry creates a second order. In `reconcile` the client first
  looks the order up by its own reference, finds it, and does not retry. In `unique-reference` the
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
lesson:
  chapter: Idempotency
  place: 240
  topic: A late retry
  setup: >
    Three first replies in ten are lost, and the client comes back after 2 s. The order service keeps a key
    for 1 s. Read that as a key kept for a day, and a phone that was offline for the weekend.
  labels: {client: retries after 2 s, database: keeps a key for 1 s}
  question: The late retry has the same key and the same order. What does the server do with it?
  answers: [It replays the first order, It makes a second order, It refuses the expired key]
  correct: 2
  picture: sequence
  figures: [duplicates, belief.confirmed]
  lanes:
    late-retry: {role: mistake, note: 'The server has forgotten the key, so the retry looks like a new purchase.'}
    reconcile: {role: trade-off, note: Looks the order up by its own reference first. That can miss one still on its way.}
    unique-reference: {role: remedy, note: 'The server allows one order for each reference, and that never expires.'}
  takeaway: A key protects only until it expires. Then you need an id that lasts.
  task:
    lane: late-retry
    text: Make the late retry safe.
    controls:
      - label: Keys are kept for
        setting: orders.key-ttl
        options: {1s: 1 s, 1500ms: 1.5 s}
      - label: One order for each reference
        setting: orders.unique-reference
        options: {false: 'No', true: 'Yes'}
        cure: true
      - label: Attempts
        setting: client.attempts
        options: {2: Two, 1: One}
    goals:
      No duplicates: duplicates == 0
      Every customer is confirmed: belief.confirmed == intents
  code:
    wrong: |
      -- The only protection, gone after a day:
      DELETE FROM keys WHERE expires < now();
    right: |
      -- This lives as long as the order:
      CREATE UNIQUE INDEX one_order
        ON orders (customer, reference);
