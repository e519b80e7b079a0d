name: protocols
title: HTTP/2 and HTTP/3 save the connection, not the doubt
story: |
  **Look.** `http1` opens about one connection for each timeout, and `http2` and `http3` none. The
  timeouts, the doubt and the orphans are the same in all three.

  **Explain.** HTTP/1.1 has one way to give up on a request, which is to close its connection; the
  next request pays for a new one. HTTP/2 and HTTP/3 reset the one stream and keep the rest. That is
  cheaper, but tells the client nothing more about the order. Over any transport, TCP or QUIC,
  a lost request and a lost reply sound alike. The remedy is above the transport, in the key.
figures: [connections.client, timeouts.client.server, orphans]
load: {rate: 40, duration: 2s}
faults:
  - {at: orders, kind: drop-response, probability: 0.3}
defaults:
  client:
    timeouts: {server: 1s}
    pool: {warm: 1}
lanes:
  - name: http1
    client: {protocol: http1}
    expect:
      # Played in rounds, a closed connection is replaced in the next one.
      - connections.client > 0
      - orphans > 0
  - name: http2
    client: {protocol: http2}
    expect:
      - connections.client == 0
      - orphans > 0
  - name: http3
    client: {protocol: http3}
    expect:
      - connections.client == 0
      - orphans > 0
expect:
  - lanes["http1"].belief.unknown == lanes["http2"].belief.unknown
  - lanes["http1"].orphans == lanes["http2"].orphans
  - lanes["http1"].belief.unknown == lanes["http3"].belief.unknown
  - lanes["http1"].orphans == lanes["http3"].orphans
lesson:
  chapter: Connections
  place: 440
  topic: A newer protocol
  setup: >
    Three replies in ten are lost after the commit, and the client gives up on each after 1 s. The clients speak
    HTTP/1.1, HTTP/2 and HTTP/3. Each begins with one open connection.
  labels: {client: 'waits 1 s, does not retry'}
  question: Replies are being lost. What does a client gain by moving from HTTP/1.1 to HTTP/2 or HTTP/3?
  answers:
    - It learns whether the order was placed
    - It keeps its connection after a timeout
    - Both of those
    - Nothing
  correct: 2
  picture: customers
  figures: [connections.client, orphans]
  lanes:
    http1: {role: case, note: 'To give up on a request it must close the connection, and then open another.'}
    http2: {role: case, note: Resets one stream and keeps the connection. Just as many customers are left in doubt.}
    http3: {role: case, note: 'The same over QUIC: the connection stays, and so does the doubt.'}
  takeaway: A newer protocol saves connections, but cannot tell you what became of a request. That takes a retry with the same key.
  task:
    lane: http1
    text: Open no new connections, and leave few customers in doubt.
    controls:
      - label: Protocol
        setting: client.protocol
        options: {http1: HTTP/1.1, http2: HTTP/2, http3: HTTP/3}
        cure: http2
      - label: Attempts, with the same key
        setting: client.attempts
        options: {1: One, 3: Three}
        cure: 3
    goals:
      No new connections: connections.client == 0
      Most customers (85%) are confirmed: belief.confirmed >= 0.85 * intents
  code:
    wrong: |
      transport.ForceAttemptHTTP2 = true
      send(order) // a timeout still says nothing
    right: |
      transport.ForceAttemptHTTP2 = true
      sendWithRetries(order, key)
