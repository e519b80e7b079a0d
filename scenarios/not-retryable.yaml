name: not-retryable
title: A wrong request does not improve on repetition
story: |
  About three orders in ten are invalid and get 422, and the seventh customer is forbidden with
  403. Besides that, one first attempt in five meets a passing 503. Both clients have five attempts.

  **Predict.** One client retries every failure, and one only those that can pass. How many more
  orders does the persistent one get?

  **Look.** None: both lanes confirm the same customers, and both get over the 503s. `everything`
  sends each hopeless order five times, and keeps its customer waiting 1.5 s for the refusal that
  it had at the start.

  **Explain.** Before asking whether a retry is safe, ask whether it can help. Timeouts, resets, 429
  and most 5xx describe the moment. 400, 401, 403 and 422 describe the request, and the request will
  be the same next time. List what you retry, and let everything else fail at once.
figures: [belief.confirmed, attempts, latency_ms.p99]
load: {rate: 50, duration: 2s, invalid: 0.3}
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
