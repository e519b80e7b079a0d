name: jitter
title: Clients that fail together retry together
story: |
  Twenty-four customers press the button in the same instant. The order service has three workers,
  needs 200 ms for an order, and refuses whatever finds them busy. Every client retries until it is
  served. `constant` always waits 800 ms. `exponential` begins there and doubles to 1.6 s, and
  `full-jitter` waits a random time up to that.

  **Predict.** Does exponential backoff save calls, compared with a constant wait? Does it save
  time?

  **Look.** Without jitter the crowd stays a crowd: each wave has three winners, which makes
  24 + 21 + … + 3 = 108 calls. `exponential` saves none of them, and only spreads them over ten
  seconds in which the workers are mostly idle. The three jittered lanes need about 60, and under
  `full-jitter` the median customer waits about one second instead of four. A busy machine adds jitter
  of its own: then the first two lanes need fewer than 108.

  **Explain.** Backing off makes clients come less often, but not at different times. Randomness
  does that, and fills the gaps between the waves. Which kind of jitter you choose matters far less
  than having one.
figures: [attempts, latency_ms.p50, belief.confirmed]
load: {rate: 2.4, duration: 10s, arrivals: burst}
defaults:
  # A machine's noise is jitter too. So the pools are warm, and the work is long enough that a
  # request which comes a little late still belongs to its wave.
  client:
    attempts: 100
    deadline: 14s
    backoff: {base: 800ms, cap: 1600ms}
    pool: {warm: 24}
  gateway: {pool: {warm: 24}}
  orders: {workers: 3, queue: 0, work: 200ms}
lanes:
  - name: constant
    client: {backoff: {kind: constant}}
  - name: exponential
    client: {backoff: {kind: exponential}}
  - name: full-jitter
    client: {backoff: {kind: full-jitter}}
    expect: [belief.confirmed == intents]
  - name: equal-jitter
    client: {backoff: {kind: equal-jitter}}
    expect: [belief.confirmed == intents]
  - name: decorrelated
    client: {backoff: {kind: decorrelated-jitter}}
    expect: [belief.confirmed == intents]
expect:
  - lanes["exponential"].attempts > 1.15 * lanes["full-jitter"].attempts
  - lanes["exponential"].latency_ms.p50 > 1.5 * lanes["full-jitter"].latency_ms.p50
