name: retry-storm
title: The outage ends, and the retries keep the service down
story: |
  **Look.** Watch the confirmations second by second. `protected` is back once the held-up requests
  are through. `retries` never is: the backlog makes every request wait longer than its client will,
  so each comes three times, and 120 requests a second feed a queue that drains at 50. The workers
  are then always busy, and all for callers who have left. In the live lab the fault acts in the first
  round only, and the lane stays down from round to round.

  **Explain.** The outage was only the trigger; what keeps the service down is the load that its own
  slowness causes. `protected` has a retry budget, and a queue so short that whatever gets in is
  answered in time, while the rest is refused at no cost. Try each alone: the short queue is enough,
  while the budget only keeps the backlog from growing, and leaves it to drain slowly.
figures: [belief.confirmed, attempts, shed]
load: {rate: 40, duration: 9s}
faults:
  - {at: orders, kind: delay, for: 1500ms, from: 2s, until: 4s}
defaults:
  client:
    attempts: 3
    timeouts: {server: 1s}
    backoff: {base: 50ms, cap: 100ms}
    # Nothing may hold the storm back: no deadline travels, and no pool runs out.
    propagate: false
    pool: {size: 1000}
  gateway: {propagate: false, pool: {size: 1000}}
  orders: {workers: 20, work: 400ms, on-cancel: finish, deadline: none}
lanes:
  - name: retries
    expect:
      - sum(timeline[6:9], .confirmed) == 0
      - sum(timeline[6:9], .attempts) > 2.5 * sum(timeline[6:9], .intents)
  - name: protected
    client: {budget: {tokens: 10, refill: 0.1}}
    orders: {queue: 10}
    expect:
      - sum(timeline[6:9], .confirmed) > 0.6 * sum(timeline[6:9], .intents)
      - attempts <= 1.1 * intents + 10
lesson:
  chapter: Retries and load
  place: 360
  topic: After a short outage
  setup: >
    The order service can do 50 orders a second, and gets 40. For two seconds every request is held up on its way in,
    and after that nothing is wrong. Clients wait 1 s, and try up to three times.
  labels: {client: 40 purchases a second, orders: can do 50 a second}
  question: The fault lasts two seconds. How soon after it ends is the service back to normal?
  answers: [At once, After about two more seconds, Not while the traffic goes on]
  correct: 3
  picture: queue
  figures: [belief.confirmed, attempts]
  lanes:
    retries: {role: mistake, note: 'Requests wait in the queue until their clients leave and retry, which feeds the queue.'}
    protected: {role: remedy, note: 'A short queue refuses what it cannot answer in time, and a budget caps the retries.'}
  takeaway: Retries can keep a healthy service down. Keep its queue short enough that whatever gets in is answered in time.
  loop: load
  task:
    lane: retries
    text: Make the service recover by itself after the fault.
    controls:
      - label: Attempts
        setting: client.attempts
        options: {3: Three, 2: Two}
      - label: The queue at orders
        setting: orders.queue
        options: {unlimited: Unlimited, 200: '200', 10: '10'}
        cure: 10
      - label: Retry budget
        setting: client.budget
        options: {none: None, '{tokens: 10, refill: 0.1}': One for ten purchases}
    goals:
      Most orders are confirmed in the last 3 s: sum(timeline[6:9], .confirmed) > 0.6 * sum(timeline[6:9], .intents)
  code:
    wrong: |
      workers <- struct{}{} // waits, however long
      handle(request)
    right: |
      select {
      case queue <- request: // holds 10
      default:
          refuse(request, 503) // at no cost
      }
