name: slow-drip
title: A trickle of bytes never trips an idle timeout
story: |
  The gateway sends its status and headers at once, then the body one byte every 15 ms. Both
  clients give up after one second without a byte. One of them also has a deadline of 1.5 s.

  **Predict.** The whole body takes about three seconds. Does the one-second limit fire? What does
  the client with the deadline know, having seen a status of success?

  **Look.** In `idle-only` no limit ever fires, and every customer waits for the last byte. In
  `deadline` every attempt ends in `body-read` when the deadline fires, with its status already
  received. The client never learned the order's id, so the outcome is `unknown`.

  **Explain.** What many libraries call a read timeout is an idle limit: each byte starts it
  again, so a slow sender can hold the caller for as long as it likes. Only a deadline bounds the
  whole call. And a status line is not an answer: the attempt has not succeeded until its body has
  been read, so the deadline must cover that too.
figures: [latency_ms.p50, timeouts.client.body_read, belief.confirmed]
load: {rate: 20, duration: 500ms}
faults:
  - {at: gateway, kind: drip, every: 15ms}
defaults:
  client:
    timeouts: {body-idle: 1s}
lanes:
  - name: idle-only
    client: {deadline: none}
    expect:
      - timeouts_by_clock.client.idle == 0
      - belief.confirmed == intents
      - latency_ms.p50 > 2000
  - name: deadline
    client: {deadline: 1500ms}
    expect:
      - timeouts_by_clock.client.deadline == intents
      - timeouts.client.body_read == intents
      - belief.unknown == intents
      - latency_ms.p50 < 2000
