name: retry-after
title: When the server says how long to wait, wait or leave
story: |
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
lesson:
  chapter: Retries and load
  place: 330
  topic: Too many requests
  setup: >
    For the first 3 s the order service refuses everything, with 429 and the header Retry-After: 3.
    Each client has five attempts, and its own pause between them is 50 ms.
  labels: {client: five attempts}
  question: The server asks for a wait of 3 s. What does a client get that keeps to its own 50 ms?
  answers:
    - Its orders, and sooner
    - Its orders, with more attempts
    - No orders at all
  correct: 3
  picture: attempts
  figures: [belief.confirmed, attempts]
  lanes:
    ignore: {role: mistake, note: Spends all five attempts while the server is still refusing.}
    honor: {role: remedy, note: 'Waits as long as it was told, and the second attempt succeeds.'}
    cannot-wait: {role: trade-off, note: 'Has only 2 s, so it stops at once and wastes nobody''s time.'}
  takeaway: Your backoff is a guess, and Retry-After is what the server knows. Wait that long, or give up now.
  loop: none
  task:
    lane: ignore
    text: Get every order through, with at most two attempts for each.
    controls:
      - label: Attempts
        setting: client.attempts
        options: {5: Five, 10: Ten}
      - label: Retry-After
        setting: client.retry-after
        options: {ignore: Ignore it, honor: Obey it}
        cure: honor
      - label: Deadline for the purchase
        setting: client.deadline
        options: {8s: 8 s, 2s: 2 s}
    goals:
      Every customer is confirmed: belief.confirmed == intents
      At most two attempts for each: attempts <= 2 * intents
  code:
    wrong: |
      if status == 429 {
          time.Sleep(backoff)
      }
    right: |
      if status == 429 {
          wait := retryAfter + jitter()
          if wait > timeLeft { return err }
          time.Sleep(wait)
      }
