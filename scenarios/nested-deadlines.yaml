name: nested-deadlines
title: Inner limits fire first, and a deadline must travel
story: |
  **Look.** In `not-propagated` the service works on for 2 s for each customer who has left, and then commits
  an order that nobody will hear of. In `propagated` the client sends `Request-Timeout-Ms`, the service stops
  when the client does, and the ledger stays empty. In `innermost-first` the order service allows itself only
  500 ms, so the client gets a prompt 504 in place of its own timeout.

  **Explain.** A service cannot guess how long its caller will wait. Send what is left of the deadline with
  every request, and let each hop take the lesser of that and its own. Let limits shrink on the way in: then
  the service nearest to the trouble notices it first, and the others still have time to pass on what it found.
figures: [wasted_ms.orders, orphans, latency_ms.p50]
load: {rate: 10, duration: 1s}
defaults:
  client: {deadline: 1s}
  orders: {work: 3s, on-cancel: finish}
lanes:
  - name: not-propagated
    client: {propagate: false}
    expect:
      - wasted_ms.orders > 1500 * intents
      - orphans == intents
  - name: propagated
    expect:
      - wasted_ms.orders < 500 * intents
      - orders == 0
  - name: innermost-first
    gateway: {deadline: 900ms}
    orders: {deadline: 500ms}
    expect:
      - answers.doubtful == intents
      - timeouts.client.server == 0
      - orders == 0
lesson:
  chapter: Timeouts
  place: 150
  topic: After the client has left
  setup: >
    Today an order takes 3 s of work, and the client waits only 1 s. Each part of the system has a deadline of
    its own. The order service watches its deadline, but not its connection.
  labels: {client: deadline 1 s, gateway: deadline 5 s, orders: 'deadline 4 s, work 3 s'}
  question: The client's own deadline fires after 1 s, and it leaves. What becomes of its order?
  answers:
    - The service stops, and there is no order
    - The service works on, and commits the order
    - The service works on, and then rolls back
  correct: 2
  picture: sequence
  figures: [orphans, wasted_ms.orders]
  lanes:
    not-propagated: {role: mistake, note: Orders does not know the deadline. It commits for a customer who has left.}
    propagated: {role: remedy, note: 'The request says how much time is left, so orders stops when the client does.'}
    innermost-first: {role: remedy, note: 'Orders has the shortest limit. It stops first, and its answer reaches the client.'}
  takeaway: Send the time that is left with every request, and let the limits shrink on the way in.
  task:
    lane: not-propagated
    text: Stop the order service from working for customers who have left.
    controls:
      - label: The client's deadline
        setting: client.deadline
        options: {1s: 1 s, 2s: 2 s}
      - label: The gateway's deadline
        setting: gateway.deadline
        options: {5s: 5 s, 10s: 10 s}
      - label: The client sends its deadline
        setting: client.propagate
        options: {false: 'No', true: 'Yes'}
        cure: true
    goals:
      No order without a confirmation: orphans == 0
      Almost no wasted work: wasted_ms.orders < 500 * intents
  code:
    wrong: |
      // Only this process knows the deadline.
      client.Do(req.WithContext(ctx))
    right: |
      deadline, _ := ctx.Deadline()
      left := time.Until(deadline).Milliseconds()
      req.Header.Set("Request-Timeout-Ms", fmt.Sprint(left))
      client.Do(req.WithContext(ctx))
