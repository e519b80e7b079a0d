title: Something for every panel and every ready search
load: {rate: 5, duration: 4s}
lanes:
  - name: orphans
    client: {timeouts: {server: 300ms}}
    faults: [{at: orders, kind: drop-response, probability: 0.5}]
  - name: duplicates
    client: {attempts: 3, key: per-attempt, timeouts: {server: 300ms}}
    faults: [{at: orders, kind: drop-response, probability: 0.5}]
  - name: replays-on-a-budget
    client: {attempts: 3, budget: {tokens: 50, refill: 1}}
    faults: [{at: orders, kind: reset, probability: 0.3}]
  - name: lost
    orders: {answer: before-commit, work: 600ms, deadline: 200ms}
  - name: wrong-orders
    client: {transport: keep-after-timeout, timeouts: {server: 300ms}}
    faults: [{at: orders, kind: delay, for: 450ms, intent: 3}]
  - name: double-charges
    orders: {payment: {attempts: 3, key: per-attempt}}
    faults: [{at: payments, kind: reset, probability: 0.5}]
  - name: open-breaker
    client: {breaker: {failure-ratio: 0.5, window: 5s, open-for: 2s}}
    faults: [{at: gateway, kind: status, status: 503}]
  - name: small-pool
    client: {pool: {size: 1}, timeouts: {pool-wait: 300ms}}
    orders: {work: 800ms}
  - name: wasted-queue
    client: {deadline: 500ms, propagate: false}
    gateway: {propagate: false}
    orders: {work: 600ms, workers: 1, queue: 4, on-cancel: finish}
  - name: slow-body
    client: {timeouts: {body-read: 200ms}}
    faults: [{at: gateway, kind: drip, every: 100ms, probability: 0.5}]
  - name: no-connection
    client: {timeouts: {connect: 200ms}}
    faults: [{at: gateway, kind: stall-connect}]
