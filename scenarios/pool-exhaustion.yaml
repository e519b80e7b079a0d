name: pool-exhaustion
title: Requests time out before they are sent
story: |
  Twenty customers a second each need a connection for 200 ms, and the server has capacity to spare.
  One client has a pool of 2 connections, and two have a pool of 40. One of those takes the status
  and closes the answer without reading its body.

  **Predict.** How many connections does this load keep busy? What will the server's own graphs show
  for the small pool? And what does an unread body cost?

  **Look.** `small-pool` fails about half of its customers in `pool-wait`. Their requests never
  arrive, so the server sees only quick successes. `right-size` serves everyone with a handful of
  connections. `unread-body` serves everyone too, but opens a connection for nearly every order.

  **Explain.** A pool needs rate × latency connections, here 20 × 0.2 = 4, and room for the day when
  latency grows. Give the wait for one a limit and a metric of its own, or it passes for a slow
  server. And read every body to its end: HTTP/1.1 cannot reuse a connection with an answer left in
  it, so you pay a handshake each time.
figures: [timeouts.client.pool_wait, connections.client, belief.confirmed]
load: {rate: 20, duration: 4s}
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
