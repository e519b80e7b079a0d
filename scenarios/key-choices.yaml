name: key-choices
title: A key names a purchase, not its contents
story: |
  About three purchases in ten are exactly like the one before: someone wants a second copy of the
  same book. And three first replies in ten are lost to a reset connection, so the client retries.

  One client hashes the order to make its key. One has a key for each purchase, but lets the customer
  change the quantity before the retry. One has a key for each purchase and sends the same order.

  **Predict.** A hash needs no storage and is the same on every retry. What can go wrong? And what
  should the server answer when a key that it knows comes with another order?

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
