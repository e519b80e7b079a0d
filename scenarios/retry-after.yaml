name: retry-after
title: When the server says how long to wait, wait or leave
story: |
  For the first 3 s the order service refuses everything with 429 and `Retry-After: 3`. Each client
  has five attempts, and pauses 50 ms between them unless it is told otherwise.

  **Predict.** One client ignores the header and one obeys it. A third would obey it, but has only
  2 s in all. Who gets an order, with how many attempts? How long does the third one wait?

  **Look.** `ignore` spends all five attempts inside the outage, and every customer fails. `honor`
  waits 3 s and succeeds at the second attempt. `cannot-wait` stops after one attempt, at once, because
  the wait is too long.

  **Explain.** A backoff is the client's guess; `Retry-After`, on a 429 or a 503, is what the server
  knows. Wait at least that long, and add jitter, or all who were refused return together. If the
  wait does not fit in the deadline, neither sleep until the deadline nor come back early: fail now,
  while the caller has time to do something else.
figures: [belief.confirmed, attempts, latency_ms.p50]
load: {rate: 20, duration: 1s}
faults:
  - {at: orders, kind: status, status: 429, retry-after: 3s, until: 3s}
defaults:
  client:
    attempts: 5
    deadline: 8s
    backoff: {kind: constant, base: 50ms}
lanes:
  - name: ignore
    client: {retry-after: ignore}
    expect:
      - attempts == 5 * intents
      - belief.failed == intents
  - name: honor
    expect:
      - attempts == 2 * intents
      - belief.confirmed == intents
      - latency_ms.p50 >= 3000
  - name: cannot-wait
    client: {deadline: 2s}
    expect:
      - attempts == intents
      - stops.retry_after == intents
      - latency_ms.p50 < 1000
