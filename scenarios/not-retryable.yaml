name: not-retryable
title: A wrong request does not improve on repetition
story: |
  **Look.** Both lanes confirm the same customers, and both get over the 503s. `everything`
  sends each hopeless order five times, and keeps its customer waiting 1.5 s for the refusal that
  it had at the start.

  **Explain.** Before asking whether a retry is safe, ask whether it can help. Timeouts, resets, 429
  and most 5xx describe the moment. 400, 401, 403 and 422 describe the request, and the request will
  be the same next time. List what you retry, and let everything else fail at once.
figures: [belief.confirmed, attempts, latency_ms.p99]
load: {rate: 40, duration: 1s, invalid: 0.3}
faults:
  - {at: gateway, kind: status, status: 403, intent: 7}
  - {at: orders, kind: status, status: 503, probability: 0.2, first: 1}
defaults:
  client:
    attempts: 5
    deadline: 10s
    backoff: {kind: exponential, base: 100ms, cap: 800ms}
lanes:
  - name: everything
    client: {retry-on: everything}
    expect:
      - stops.attempts == belief.failed
      - answers.rejected >= 4 * belief.failed
      - latency_ms.p99 >= 1500
  - name: transient
    client: {retry-on: transient}
    expect:
      - stops.not_retryable == belief.failed
      - answers.rejected == belief.failed
expect:
  - lanes["everything"].belief.confirmed == lanes["transient"].belief.confirmed
  - lanes["everything"].attempts > lanes["transient"].attempts
lesson:
  chapter: Retries and load
  place: 340
  topic: Which errors to retry
  setup: >
    Some orders are invalid and get 422, and one customer is forbidden with 403. Besides that, one first
    attempt in five meets a passing 503. Each client has five attempts.
  labels: {client: five attempts, orders: answers 422 to an invalid order}
  question: One client retries only the 503, and another retries every error. How many more orders does the second get?
  answers: [None, A few more, All that the first one lost]
  correct: 1
  picture: attempts
  figures: [belief.confirmed, attempts]
  lanes:
    everything: {role: mistake, note: 'Sends each hopeless order five times, and keeps its customer waiting for the same refusal.'}
    transient: {role: remedy, note: 'Retries only errors that can pass. It gets the same orders, and the rest hear at once.'}
  takeaway: Some errors describe the moment, and others the request. Retry only the first kind.
  task:
    lane: everything
    text: Get over every passing 503, and send no hopeless order twice.
    controls:
      - label: Retry
        setting: client.retry-on
        options: {everything: Every error, timeout: Only timeouts, transient: Errors that can pass}
        cure: transient
      - label: Attempts
        setting: client.attempts
        options: {5: Five, 2: Two, 1: One}
    goals:
      Only hopeless orders fail, and each is refused once: answers.rejected == belief.failed && stops.not_retryable == belief.failed
  code:
    wrong: |
      if status >= 400 {
          retry()
      }
    right: |
      switch status {
      case 429, 500, 502, 503, 504:
          retry() // with the same key
      }
