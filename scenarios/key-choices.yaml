name: key-choices
title: A key names a purchase, not its contents
story: |
  **Look.** Under `content-hash` every customer sees success, but the second copy is a replay of the
  first: those orders are `lost`. Under `changed-order` the retry gets 409 `key-reused` and the
  client rightly stops, leaving the first order as an orphan. Only `per-intent` has 100 orders that
  its customers know of.

  **Explain.** The contents cannot tell a repeated request from a repeated wish; only the client
  knows which it is. Draw a random key when the customer decides, keep it together with the order,
  and resend both unchanged. Settle that order before you let the customer change it.
figures: [lost, answers.key_reused, orphans]
load: {rate: 50, duration: 2s, repeat: 0.3}
faults:
  - {at: gateway, kind: reset, probability: 0.3, first: 1}
defaults:
  client: {attempts: 3}
lanes:
  - name: content-hash
    client: {key: content-hash}
    expect:
      - belief.confirmed == intents
      - lost > 0
      - orders == intents - lost
  - name: changed-order
    client: {change-on-retry: true}
    expect:
      - answers.key_reused > 0
      - answers.key_reused == faults[0].fired
      - stops.not_retryable == answers.key_reused
      - duplicates == 0
  - name: per-intent
    expect:
      - belief.confirmed == intents
      - orders == intents
      - lost == 0
lesson:
  chapter: Idempotency
  place: 210
  topic: Choosing a key
  setup: >
    Three purchases in ten are exactly like the one before: someone wants a second copy of the same book.
    And three first replies in ten are lost, so the client retries.
  labels: {client: 'three attempts, each with a key', database: orders and their keys}
  question: A client uses a hash of the order as its key, so every retry has the same key. What happens?
  answers:
    - Every customer gets exactly one order
    - Some are told yes, and get no order of their own
    - Some get two orders
  correct: 2
  picture: customers
  figures: [lost, orphans]
  lanes:
    content-hash: {role: mistake, note: 'A second purchase of the book has the same key, so it gets the first one''s answer.'}
    changed-order: {role: mistake, note: 'The retry changes the quantity and gets 409. The first order stands, unconfirmed.'}
    per-intent: {role: remedy, note: 'A random key for each purchase, and the same order in every retry.'}
  takeaway: A key names one purchase, not its contents. Make it when the customer decides, and resend both unchanged.
  task:
    lane: content-hash
    text: Give every purchase exactly one order.
    controls:
      - label: Key
        setting: client.key
        options: {content-hash: A hash of the order, per-attempt: Random for each attempt, per-intent: Random for each purchase}
        cure: per-intent
      - label: Attempts
        setting: client.attempts
        options: {3: Three, 1: One}
    goals:
      No lost orders: lost == 0
      No duplicates: duplicates == 0
      Every customer is confirmed: belief.confirmed == intents
  code:
    wrong: |
      key := sha256(order)
      sendWithRetries(order, key)
    right: |
      // When the customer presses Buy:
      purchase := Purchase{order, randomKey()}
      save(purchase)
      sendWithRetries(purchase.Order, purchase.Key)
