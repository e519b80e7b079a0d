name: four-phases
title: '"The network is slow" is four different faults'
story: |
  **Look.** Each lane's timeouts fall in one phase, and the waterfall marks it. Then compare what each
  client knows: the first two lanes say `failed`, the last two `unknown`. The ledger holds no order for
  the `server` lane and every order for the `body-read` lane. The first has heard nothing. The second has
  seen a 201, but not the order, and this client confirms only a whole answer.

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
lesson:
  chapter: Timeouts
  place: 120
  topic: Four kinds of slow
  setup: >
    Four clients have the same limits, and all four report timeouts. One has too few connections, one cannot
    connect, one waits on a stuck order service, and one gets its answer a byte at a time.
  labels: {client: a limit on each phase of a request}
  question: Which of the four clients can be sure that an order which timed out was not placed?
  answers:
    - All four
    - The two that had no connection yet
    - All but the one whose answer had begun
    - None of them
  correct: 2
  picture: attempts
  figures: [belief.failed, belief.unknown]
  lanes:
    pool-wait: {role: case, note: 'No free connection. Nothing was sent, so the failure is certain.'}
    connect: {role: case, note: 'It never connects. Nothing was sent, so the failure is certain.'}
    server: {role: case, note: 'Sent, and no answer. No order exists, but the client cannot know.'}
    body-read: {role: case, note: 'A 201 comes, but not its body. Every order exists, unconfirmed.'}
  takeaway: With no connection yet, a timeout is a failure. After that, the order may exist.
  task:
    lane: pool-wait
    text: This client times out in the pool-wait phase. Change the setting that this phase points to.
    controls:
      - label: Wait for the server
        setting: client.timeouts.server
        options: {2s: 2 s, 5s: 5 s}
      - label: Connections in the pool
        setting: client.pool.size
        options: {1: '1', 2: '2', 20: '20'}
        cure: 20
      - label: Attempts
        setting: client.attempts
        options: {1: One, 2: Two}
    goals:
      Every customer is confirmed: belief.confirmed == intents
  code:
    wrong: |
      // One limit says only "it was slow".
      client := http.Client{Timeout: 3 * time.Second}
    right: |
      limits := phase.Limits{
          PoolWait: 500 * time.Millisecond,
          Connect:  500 * time.Millisecond,
          Server:   2 * time.Second,
          BodyRead: 500 * time.Millisecond,
      }
