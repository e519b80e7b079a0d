name: proxy-retries
title: The client never retried, but its proxy did
story: |
  Every client sends each order once, and three replies in ten vanish. Two lanes go through an
  nginx that tries the next server when one times out, even for a POST.

  **Look.** Compare `attempts` with the arrivals at the gateway, then `duplicates`. The proxy's second
  try rescues most of the customers whose reply vanished.

  **Explain.** A client cannot switch off the retries of what lies between it and the service.
  Only a store that honours the key makes them harmless.
load: {rate: 20, duration: 2s}
faults:
  - {at: orders, kind: drop-response, probability: 0.3}
defaults:
  client: {attempts: 1, deadline: 4s}
lanes:
  - name: direct
    orders: {idempotency: none}
    expect:
      - arrivals.gateway == attempts
      - duplicates == 0
  - name: nginx-no-keys
    client: {via: "http://127.0.0.1:18091"}
    orders: {idempotency: none}
    expect:
      - arrivals.gateway > attempts
      - duplicates > 0
  - name: nginx-keys
    client: {via: "http://127.0.0.1:18091"}
    expect:
      - arrivals.gateway > attempts
      - duplicates == 0
      - replayed > 0
expect:
  - lanes["nginx-keys"].belief.confirmed > lanes["direct"].belief.confirmed
