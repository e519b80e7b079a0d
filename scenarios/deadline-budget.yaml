name: deadline-budget
title: A retry gets what is left, not a fresh timeout
story: |
  The gateway has gone silent, and the customer will wait two seconds. Both clients allow an
  attempt 1300 ms, pause 200 ms, and try up to three times. Only one of them also has a deadline
  of 2000 ms over the whole purchase.

  **Predict.** How long does the customer wait in each lane? Under the deadline, how long may the
  second attempt run, and is there a third?

  **Look.** With a fresh timeout for each attempt the wait is 4.3 s. Under the deadline the first
  attempt uses 1300 ms and the backoff 200, so the second is cut off after 500: the deadline
  fires, not the attempt timeout.

  **Explain.** Timeouts add up with every retry, and nobody chose their sum. Start from the time
  that the caller has, and treat it as a budget that every attempt and every pause draws on.
figures: [latency_ms.p50, attempts, last_attempt_ms.p50]
# The intents are far apart, so that one hiccup of the machine cannot move a median.
load: {rate: 5, duration: 2s}
faults:
  - {at: gateway, kind: drop-request}
defaults:
  client:
    attempts: 3
    timeouts: {attempt: 1300ms}
    backoff: {kind: constant, base: 200ms}
lanes:
  - name: fresh-timeout
    client: {deadline: none}
    expect:
      - attempts == 3 * intents
      - timeouts_by_clock.client.attempt == attempts
      - latency_ms.p50 >= 4300
  - name: one-deadline
    client: {deadline: 2s}
    expect:
      - attempts == 2 * intents
      - timeouts_by_clock.client.deadline == intents
      - stops.deadline == intents
      - 350 < last_attempt_ms.p50 < 650
      - 2000 <= latency_ms.p50 < 2500
