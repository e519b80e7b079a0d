name: retransmit-or-retry
title: A retransmission is not a retry
story: |
  **Look.** In `retransmit` many packets are lost, yet each purchase takes one attempt and reaches
  the gateway once. Open a trace: an attempt says how many packets its connection lost meanwhile.
  The other two lanes also lose some replies inside the shop, and retry. Each retry reaches the
  gateway as a new request, and in `retry-new-key` it makes a second order.

  **Explain.** QUIC numbers the bytes of a stream, as TCP does. It sends lost bytes again, and the
  receiver throws away any that it already has, so the service reads the request once. A retry is a
  new stream with new numbers. No transport can know that it means the same purchase. Only a key
  that the application keeps can say so.
figures: [arrivals.gateway, packets_lost, duplicates]
load: {rate: 10, duration: 2s}
faults:
  - {at: gateway, kind: drop-packets, probability: 0.2}
defaults:
  client:
    protocol: http3
    pool: {warm: 1}
    attempts: 3
    deadline: 10s
    timeouts: {server: 1500ms}
    key: per-attempt
lanes:
  - name: retry-new-key
    faults:
      - {at: orders, kind: drop-response, probability: 0.4, first: 1}
    expect:
      - arrivals.gateway > intents
      - duplicates > 0
  - name: retry-same-key
    client: {key: per-intent}
    faults:
      - {at: orders, kind: drop-response, probability: 0.4, first: 1}
    expect:
      - arrivals.gateway > intents
      - duplicates == 0 && belief.confirmed == intents
  - name: retransmit
    # It would wait out even a long run of losses, so only QUIC ever repeats anything.
    client: {attempts: 1, timeouts: {server: none}}
    expect:
      - packets_lost > 0
      - attempts == intents && arrivals.gateway == intents
      - duplicates == 0 && belief.confirmed == intents
lesson:
  chapter: Connections
  place: 450
  topic: Lost packets
  setup: >
    The clients speak HTTP/3, and a fifth of their packets are lost. QUIC, the transport, sends their data again.
    For two of the clients some replies also vanish inside the shop, so they retry after 1.5 s.
  labels: {client: HTTP/3 over QUIC}
  question: The same order is sent twice. When can the shop see two requests?
  answers:
    - When QUIC sends lost data again
    - When the client retries
    - In both cases
    - Never, since QUIC removes duplicates
  correct: 2
  picture: customers
  figures: [packets_lost, arrivals.gateway]
  lanes:
    retry-new-key: {role: mistake, note: 'Trusts the transport. Each retry is a new request, and makes a second order.'}
    retry-same-key: {role: remedy, note: 'Each retry is a new request too, but its key says that it is the same purchase.'}
    retransmit: {role: case, note: 'Only packets are lost. QUIC sends their data again, and each request arrives once.'}
  takeaway: A transport removes its own duplicates, never yours. A retry is a second request, and needs a key.
  task:
    lane: retry-new-key
    text: Confirm every customer, with one order each.
    controls:
      - label: Attempts
        setting: client.attempts
        options: {3: Three, 1: One}
      - label: The key
        setting: client.key
        options: {per-attempt: New for each attempt, per-intent: One for each purchase}
        cure: per-intent
    goals:
      No duplicates: duplicates == 0
      Every customer is confirmed: belief.confirmed == intents
  code:
    wrong: |
      // "QUIC delivers exactly once."
      for range 3 {
          if send(order, newKey()) == nil { break }
      }
    right: |
      key := newKey()
      for range 3 {
          if send(order, key) == nil { break }
      }
