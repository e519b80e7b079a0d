name: hidden-resend
title: Your HTTP library retries without asking
story: |
  Neither client retries: both have `attempts: 1`. Both send an `Idempotency-Key`, which this order
  service ignores. For three orders in ten, the connection is reset after the commit.

  **Predict.** With one attempt for each customer, can the ledger hold a duplicate?

  **Look.** Compare the client's attempts with the arrivals at the gateway. In `go-default` there are
  more arrivals than attempts, and each extra one is a duplicate: the waterfall has one attempt with
  several requests beneath it. In `one-send` the counts are equal. It has more orphans, since a
  resend often gets the answer that the first request lost.

  **Explain.** When a reused connection dies before the answer, Go's `http.Transport` sends the
  request again if it looks idempotent, and an `Idempotency-Key` header is enough for that. It goes
  on until it gets an answer, or a new connection fails too. None of this passes through your
  backoff, budget or metrics. Find out what your library does, switch it off if you count attempts
  (in Go, send a body and clear `GetBody`), and make the server idempotent anyway.
figures: [attempts, arrivals.gateway, duplicates]
load: {rate: 40, duration: 2s}
faults:
  - {at: gateway, kind: reset, probability: 0.3}
defaults:
  client: {attempts: 1, pool: {warm: 2}}
  orders: {idempotency: none}
lanes:
  - name: go-default
    client: {transport: go-default}
    expect:
      - attempts == intents
      - arrivals.gateway > attempts
      - duplicates == arrivals.gateway - attempts
  - name: one-send
    client: {transport: retrylab}
    expect:
      - attempts == intents
      - arrivals.gateway == attempts
      - duplicates == 0
expect:
  - lanes["go-default"].orphans < lanes["one-send"].orphans
