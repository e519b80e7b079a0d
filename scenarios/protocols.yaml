name: protocols
title: HTTP/2 saves the connection, not the doubt
story: |
  Three replies in ten are lost after the commit, and the client gives up on each after 2 s. One
  client speaks HTTP/1.1 and the other HTTP/2. Each begins with one open connection.

  **Predict.** How many more connections does each open? Which is left with fewer orphans?

  **Look.** `http1` opens about one for each timeout, and `http2` none. The timeouts, the doubt and
  the orphans are the same in both.

  **Explain.** HTTP/1.1 has one way to give up on a request, which is to close its connection; the
  next request pays for a new one. HTTP/2 resets the one stream and keeps the rest. That is cheaper,
  but tells the client nothing more about the order. Nor would QUIC, or bare UDP: over any transport,
  a lost request and a lost reply sound alike. The remedy is above the transport, in the key.
figures: [connections.client, timeouts.client.server, orphans]
load: {rate: 40, duration: 2s}
faults:
  - {at: orders, kind: drop-response, probability: 0.3}
defaults:
  client:
    timeouts: {server: 2s}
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
expect:
  - lanes["http1"].belief.unknown == lanes["http2"].belief.unknown
  - lanes["http1"].orphans == lanes["http2"].orphans
