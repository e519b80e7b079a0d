name: pool-too-large
title: A larger pool only moves the queue
story: |
  **Look.** `large-pool` never waits for a connection. Its queue is inside the order service, where
  it soon takes longer than the client will wait. From then on the workers serve only customers who
  have left, and each of those gets an order without knowing it. `small-pool` confirms more
  customers, wastes no work, and can tell the rest for certain that nothing was sent.

  **Explain.** Four workers that take 200 ms finish 20 orders a second, whatever the pool. The extra
  customers must wait somewhere. In the client's pool they can give up for free, and with no doubt.
  In the server they cannot, unless it notices that they have left. Size a pool for what the server
  can do, and treat timeouts in `pool-wait` as news about the server, before you raise it.
figures: [belief.confirmed, orphans, wasted_ms.orders]
load: {rate: 40, duration: 1500ms}
defaults:
  client:
    timeouts: {pool-wait: 500ms, server: 700ms}
  orders: {work: 200ms, workers: 4, on-cancel: finish}
lanes:
  - name: large-pool
    client: {pool: {size: 100}}
    expect:
      - timeouts.client.pool_wait == 0
      - timeouts.client.server > intents / 2
      - wasted_ms.orders > 2000
  - name: small-pool
    client: {pool: {size: 4}}
    expect:
      - timeouts.client.pool_wait > 0
      - belief.unknown == 0 && orphans == 0
expect:
  - lanes["small-pool"].belief.confirmed > lanes["large-pool"].belief.confirmed
lesson:
  chapter: Connections
  place: 415
  topic: More connections
  setup: >
    Forty customers come each second, and the order service can serve 20. With a pool of 4 connections, many
    give up after waiting 0.5 s for one. So a second client is given 100. Both give up on an answer after 0.7 s.
  labels: {client: a pool of 4 or of 100, orders: '4 workers, 200 ms an order'}
  question: How many customers does the client with 100 connections confirm?
  answers: [More than with 4, About as many, Fewer]
  correct: 3
  picture: queue
  figures: [belief.confirmed, orphans]
  lanes:
    large-pool: {role: mistake, note: 'The queue moves into the server, which works for customers who have left.'}
    small-pool: {role: remedy, note: 'The queue stays in the client, where giving up costs nothing and leaves no doubt.'}
  takeaway: A pool adds no capacity. Size it for what the server can do, so that the queue stays where leaving is free.
  task:
    lane: large-pool
    text: Leave nobody in doubt, and keep the customers' wait short.
    controls:
      - label: Wait for an answer
        setting: client.timeouts.server
        options: {700ms: 700 ms, 3s: 3 s}
      - label: Connections in the pool
        setting: client.pool.size
        options: {100: '100', 400: '400', 4: '4'}
        cure: 4
    goals:
      Nobody is left in doubt: belief.unknown == 0
      Nobody waits over 1.3 s: latency_ms.max < 1300
  code:
    wrong: |
      // "We see pool timeouts, so raise it."
      transport.MaxConnsPerHost = 100
    right: |
      // The server has 4 workers.
      transport.MaxConnsPerHost = 4
      // Give up early, while nothing is sent.
      limits.PoolWait = 500 * time.Millisecond
