name: hidden-resend
title: Your HTTP library retries without asking
story: |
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
lesson:
  chapter: Connections
  place: 430
  topic: One attempt
  setup: >
    The client uses Go's standard HTTP library, and has no retry loop. It sends an Idempotency-Key, which this order
    service ignores. For three orders in ten, the connection is reset after the commit.
  labels: {client: no retry loop, orders: ignores keys}
  question: The client's code sends each order once. Can the ledger hold a duplicate?
  answers: ['No, one attempt is one request', 'Yes, because TCP sends lost packets again', 'Yes, because the library sends it again']
  correct: 3
  picture: sequence
  figures: [attempts, arrivals.gateway, duplicates]
  lanes:
    go-default: {role: mistake, note: 'When a reused connection dies, Go''s transport sends the request again, and tells nobody.'}
    one-send: {role: remedy, note: 'One attempt is one request, so there is no duplicate. A lost reply is now yours to retry.'}
  takeaway: Your HTTP library may retry without asking. Find out when, and make the server idempotent anyway.
  task:
    lane: go-default
    text: Confirm the customers, with no duplicates and no hidden requests.
    controls:
      - label: The library
        setting: client.transport
        options: {go-default: Resends by itself, retrylab: Sends once}
        cure: retrylab
      - label: Attempts
        setting: client.attempts
        options: {1: One, 4: Four}
        cure: 4
      - label: The server
        setting: orders.idempotency
        options: {none: Ignores keys, atomic: Honors keys}
        cure: atomic
    goals:
      No hidden requests: arrivals.gateway == attempts
      No duplicates: duplicates == 0
      Most customers (90%) are confirmed: belief.confirmed >= 0.9 * intents
  code:
    wrong: |
      req, _ := http.NewRequest("POST", url, body)
      req.Header.Set("Idempotency-Key", key)
      client.Do(req) // may send it several times
    right: |
      req, _ := http.NewRequest("POST", url, body)
      req.Header.Set("Idempotency-Key", key)
      req.GetBody = nil // so it cannot be resent
      client.Do(req)
