name: deadline-budget
title: A retry gets what is left, not a fresh timeout
story: |
  **Look.** With a fresh timeout for each attempt the wait is 4.3 s. Under the deadline the first
  attempt uses 1300 ms and the backoff 200, so the second is cut off after 500: the deadline
  fires, not the attempt timeout.

  **Explain.** Timeouts add up with every retry, and nobody chose their sum. Start from the time
  that the caller has, and treat it as a budget that every attempt and every pause draws on.
figures: [latency_ms.p50, attempts, last_attempt_ms.p50]
# The intents are far apart, so that one hiccup of the machine cannot move a median.
load: {rate: 5, duration: 1s}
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
lesson:
  chapter: Timeouts
  place: 130
  topic: How long the customer waits
  setup: >
    The gateway has gone silent, and the customer is willing to wait 2 s. The client has a timeout of 1.3 s,
    pauses for 200 ms after a failure, and has three attempts.
  labels: {client: 'timeout 1.3 s, three attempts', gateway: never answers}
  question: With a timeout of 1.3 s and three attempts, how long does the customer wait?
  answers: [About 1.3 s, About 2 s, About 4.3 s, About 6 s]
  correct: 3
  picture: attempts
  figures: [latency_ms.p50, last_attempt_ms.p50]
  lanes:
    fresh-timeout: {role: mistake, note: 'Each attempt gets a fresh 1.3 s, and nobody chose the sum.'}
    one-deadline: {role: remedy, note: One deadline of 2 s covers everything. The retry gets only what is left.}
  takeaway: Timeouts add up with every retry. Set one deadline over all attempts and pauses.
  task:
    lane: fresh-timeout
    text: Give the customer an answer in about 2 s, and still try a second time.
    controls:
      - label: Attempts
        setting: client.attempts
        options: {3: Three, 2: Two, 1: One}
      - label: Deadline for the purchase
        setting: client.deadline
        options: {none: None, 1s: 1 s, 2s: 2 s, 4s: 4 s}
        cure: 2s
    goals:
      The median wait is under 2.5 s: latency_ms.p50 < 2500
      Every purchase is tried again: attempts >= 2 * intents
  code:
    wrong: |
      for range 3 {
          err = send(within(ctx, 1300*ms), order)
          if err == nil { break }
      }
    right: |
      ctx = within(ctx, 2000*ms) // over all attempts
      for range 3 {
          err = send(within(ctx, 1300*ms), order)
          if err == nil || ctx.Err() != nil { break }
      }
