name: four-phases
title: '"The network is slow" is four different faults'
story: |
  Four clients have the same limits, and all four report timeouts. One has too few connections,
  one cannot connect, one waits on a stuck order service, and one gets its answer a byte at a time.

  **Predict.** In which phase does each one time out: `pool-wait`, `connect`, `server` or
  `body-read`? Which of them can be sure that a timed-out order was not placed?

  **Look.** Each lane's timeouts fall in one phase, and the waterfall marks it. Then compare what each
  client knows: the first two lanes say `failed`, the last two `unknown`. The ledger holds no order for
  the `server` lane and every order for the `body-read` lane, and neither client can tell.

  **Explain.** One limit over the whole request says only that something was slow. A limit for each
  phase says what to mend: the pool's size, the route to the server, the server's work, or the
  transfer. It also says whether the request was sent at all. Before there is a connection, a
  timeout is a certain failure; after that, it is a doubt.
figures: [timeouts.client.pool_wait, timeouts.client.connect, timeouts.client.server, timeouts.client.body_read]
load: {rate: 20, duration: 1s}
defaults:
  client:
    timeouts: {pool-wait: 500ms, connect: 500ms, server: 2s, body-read: 500ms}
lanes:
  - name: pool-wait
    # One connection and 300 ms a request serve about 3 of the 20 intents a second.
    client: {pool: {size: 1}}
    faults:
      - {at: orders, kind: delay, for: 300ms}
    expect:
      - timeouts.client.pool_wait > 0
      - timeouts.client.connect + timeouts.client.server + timeouts.client.body_read == 0
      - belief.failed == timeouts.client.pool_wait
      - orphans == 0
  - name: connect
    faults:
      - {at: gateway, kind: stall-connect}
    expect:
      - timeouts.client.connect == intents
      - belief.failed == intents
      - arrivals.gateway == 0
  - name: server
    faults:
      - {at: orders, kind: delay, for: 10s}
    expect:
      - timeouts.client.server == intents
      - belief.unknown == intents
      - orders == 0
  - name: body-read
    faults:
      - {at: gateway, kind: drip, every: 100ms}
    expect:
      - timeouts.client.body_read == intents
      - belief.unknown == intents
      - orders == intents
