name: pool-exhaustion
title: Requests time out before they are sent
story: |
  **Look.** `small-pool` fails about half of its customers in `pool-wait`. Their requests never
  arrive, so the server sees only quick successes. `right-size` serves everyone with a handful of
  connections. `unread-body` serves everyone too, but opens a connection for nearly every order.

  **Explain.** A pool needs rate × latency connections, here 20 × 0.2 = 4, and room for the day when
  latency grows. Give the wait for one a limit and a metric of its own, or it passes for a slow
  server. And read every body to its end: HTTP/1.1 cannot reuse a connection with an answer left in
  it, so you pay a handshake each time. Some libraries read a short rest for you. Go 1.27 does, for up
  to 256 KiB and 50 ms. The client of `unread-body` does not.
figures: [timeouts.client.pool_wait, connections.client, belief.confirmed]
load: {rate: 20, duration: 2s}
defaults:
  client:
    timeouts: {pool-wait: 300ms}
    pool: {size: 40}
  orders: {work: 200ms}
lanes:
  - name: small-pool
    client: {pool: {size: 2}}
    expect:
      - timeouts.client.pool_wait > intents / 3
      - belief.failed == timeouts.client.pool_wait
      - arrivals.gateway == belief.confirmed
  - name: unread-body
    client: {read-body: false}
    expect:
      - belief.confirmed == intents
      - connections.client > 0.9 * intents
  - name: right-size
    expect:
      - belief.confirmed == intents
      - connections.client <= intents / 2
lesson:
  chapter: Connections
  place: 410
  topic: The size of the pool
  setup: >
    Twenty customers a second each need a connection for 200 ms, and the server has capacity to spare.
    One client has a pool of 2 connections, and waits 300 ms for a free one.
  labels: {client: a pool of 2 connections, orders: 200 ms an order}
  question: Many customers of the client with 2 connections get a timeout. What do the server's own graphs show?
  answers: [Slow requests, Only quick successes, Requests that were canceled]
  correct: 2
  picture: attempts
  figures: [belief.failed, arrivals.gateway, connections.client]
  lanes:
    small-pool: {role: mistake, note: 'Requests time out in the pool, so the server never sees them.'}
    unread-body: {role: mistake, note: 'Closes answers unread, so nearly every order needs a new connection.'}
    right-size: {role: remedy, note: 'Has room for 40, reads every answer, and reuses a few connections.'}
  takeaway: A pool needs rate × latency connections, and room to spare. Measure the wait for one, since the server cannot.
  task:
    lane: small-pool
    text: Serve all 20 customers a second. Each needs a connection for 200 ms.
    controls:
      - label: Wait for a connection
        setting: client.timeouts.pool-wait
        options: {300ms: 300 ms, 1s: 1 s}
      - label: Connections in the pool
        setting: client.pool.size
        options: {2: '2', 3: '3', 8: '8'}
        cure: 8
    goals:
      Every customer is confirmed: belief.confirmed == intents
      The median wait is under 400 ms: latency_ms.p50 < 400
  code:
    wrong: |
      transport.MaxConnsPerHost = 2
    right: |
      // 20 a second × 0.2 s = 4 busy, and room.
      transport.MaxConnsPerHost = 8
      transport.MaxIdleConnsPerHost = 8
