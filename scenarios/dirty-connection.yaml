name: dirty-connection
title: The next customer gets the last one's answer
story: |
  **Look.** One customer times out in each lane. In `keeps-it` the late answer goes to the next
  customer who takes that connection, and that customer's answer to the one after. All of them see
  success, and an order that is not theirs. The audit names each one, and whose order it was.

  **Explain.** An HTTP/1.1 answer does not say which request it is for: the first answer belongs to
  the first request. A connection with an unread answer is therefore one behind, for as long as it
  lives. Close it, as net/http does. The same holds for any protocol that answers strictly
  in turn, such as those of Redis and PostgreSQL. HTTP/2 numbers its streams, so it can drop a late
  answer and keep the connection.
figures: [wrong_orders, timeouts.client.server, connections.client]
load: {rate: 10, duration: 3s}
faults:
  - {at: orders, kind: delay, for: 1350ms, intent: 3, first: 1}
defaults:
  client:
    timeouts: {server: 1s}
lanes:
  - name: keeps-it
    client: {transport: keep-after-timeout}
    expect:
      - timeouts.client.server > 0
      - wrong_orders > 0
  - name: closes-it
    expect:
      - timeouts.client.server > 0
      - wrong_orders == 0 && lost == 0
lesson:
  chapter: Connections
  place: 425
  topic: A connection after a timeout
  setup: >
    The third customer's answer is late, and the client gives up on it after 1 s. Nothing is wrong with the
    HTTP/1.1 connection, so one client puts it back in its pool.
  labels: {client: 'HTTP/1.1, waits 1 s'}
  question: The next customer sends an order on that connection. What comes back?
  answers: [Their own order, An error, The third customer's order]
  correct: 3
  picture: customers
  figures: [wrong_orders, timeouts.client.server]
  lanes:
    keeps-it: {role: mistake, note: 'The connection stays one answer behind. Each customer on it gets the order of the one before. The rest use other connections.'}
    closes-it: {role: remedy, note: 'Closes the connection after the timeout, and the late answer goes with it.'}
  takeaway: An HTTP/1.1 answer does not say which request it is for. Never reuse a connection that has an answer unread.
  task:
    lane: keeps-it
    text: Give nobody another customer's order.
    controls:
      - label: Connections in the pool
        setting: client.pool.size
        options: {100: '100', 2: '2'}
      - label: After a timeout
        setting: client.transport
        options: {keep-after-timeout: Put it back, retrylab: Close it}
        cure: retrylab
    goals:
      Nobody gets another's order: wrong_orders == 0
  code:
    wrong: |
      conn := pool.Get()
      defer pool.Put(conn) // also after a timeout
      return exchange(conn, order)
    right: |
      conn := pool.Get()
      answer, err := exchange(conn, order)
      if err != nil {
          conn.Close() // its answer may still come
          return nil, err
      }
      pool.Put(conn)
