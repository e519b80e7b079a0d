name: slow-drip
title: A trickle of bytes never trips an idle timeout
story: |
  **Look.** In `idle-only` no limit ever fires, and every customer waits over 3 s for the last byte. In
  `deadline` each first attempt ends in `body-read` after 1 s, with its status already received. The retry,
  under the same key, is a replay.

  **Explain.** What many libraries call a read timeout is an idle limit: each byte starts it
  again, so a slow sender can hold the caller for as long as it likes. Only a limit on the whole
  attempt, or a deadline, bounds the call. And a status line is not an answer: the attempt has not
  succeeded until its body has been read, so the limit must cover that too.
figures: [latency_ms.p50, timeouts.client.body_read, belief.confirmed]
load: {rate: 20, duration: 500ms}
faults:
  - {at: gateway, kind: drip, every: 15ms, first: 1}
defaults:
  client:
    attempts: 2
    timeouts: {body-idle: 1s}
lanes:
  - name: idle-only
    client: {deadline: none}
    expect:
      - timeouts_by_clock.client.idle == 0
      - belief.confirmed == intents && attempts == intents
      - latency_ms.p50 > 2000
  - name: deadline
    client: {deadline: 2500ms, timeouts: {attempt: 1s}}
    expect:
      - timeouts.client.body_read == intents
      - belief.confirmed == intents && duplicates == 0
      - latency_ms.p50 < 2000
lesson:
  chapter: Timeouts
  place: 140
  topic: A slow answer
  setup: >
    On each first attempt the gateway sends its status at once, and then the body, one byte every 15 ms.
    The whole body takes over 3 s. The client has what its library calls a read timeout, of 1 s.
  labels: {client: read timeout of 1 s}
  question: The body takes over 3 s to arrive, and the read timeout is 1 s. When does that timeout fire?
  answers: [It never fires, 1 s after the request, 1 s after the first byte]
  correct: 1
  picture: attempts
  figures: [latency_ms.p50, belief.confirmed]
  lanes:
    idle-only: {role: mistake, note: 'Each byte starts the read timeout again, so every customer waits for the last byte.'}
    deadline: {role: remedy, note: 'Also limits each whole attempt to 1 s. It leaves the slow answer, and the retry is quick.'}
  takeaway: A read timeout often limits only silence. Limit the whole attempt too, including its body.
  task:
    lane: idle-only
    text: Confirm every order in less than 2 s.
    controls:
      - label: Read timeout (silence)
        setting: client.timeouts.body-idle
        options: {1s: 1 s, 500ms: 500 ms}
      - label: Limit on a whole attempt
        setting: client.timeouts.attempt
        options: {none: None, 1s: 1 s, 5s: 5 s}
        cure: 1s
      - label: Attempts
        setting: client.attempts
        options: {2: Two, 1: One}
    goals:
      The median wait is under 2 s: latency_ms.p50 < 2000
      Every customer is confirmed: belief.confirmed == intents
  code:
    wrong: |
      for { // each read gets a fresh second
          conn.SetReadDeadline(now().Add(second))
          n, err := conn.Read(buffer)
          ...
      }
    right: |
      ctx, cancel := context.WithTimeout(ctx, second)
      defer cancel() // only after the body is read
      resp, err := client.Do(req.WithContext(ctx))
      ...
      body, err := io.ReadAll(resp.Body)
