name: jitter
title: Clients that fail together retry together
story: |
  **Look.** Without jitter the crowd stays a crowd: each wave has three winners, which makes
  24 + 21 + … + 3 = 108 calls. `exponential` saves none of them, and only spreads them over ten
  seconds in which the workers are mostly idle. The three jittered lanes need about 60, and the
  median customer waits about one second under `full-jitter`, and four under `exponential`. A busy machine adds jitter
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
  - lanes["exponential"].attempts > 0.8 * lanes["constant"].attempts
  - lanes["exponential"].attempts > 1.15 * lanes["full-jitter"].attempts
  - lanes["exponential"].latency_ms.p50 > 1.5 * lanes["full-jitter"].latency_ms.p50
lesson:
  chapter: Retries and load
  place: 320
  topic: A crowd at the door
  setup: >
    Twenty-four customers press the button in the same instant. The order service has three workers, and refuses
    whoever finds them busy. Every client waits a while and retries, until it is served.
  labels: {client: 24 at once, orders: 'three workers, 200 ms an order'}
  question: The clients always wait 800 ms. We change them to exponential backoff. How many attempts does that save?
  answers: [Almost none, About a third, More than half]
  correct: 1
  picture: attempts
  figures: [attempts]
  lanes:
    constant: {role: mistake, note: 'All wait alike, so they return as a wave.'}
    exponential: {role: mistake, note: 'The same waves, only further apart.'}
    full-jitter: {role: remedy, note: A random wait fills the gaps.}
    equal-jitter: {role: remedy, note: Half of the wait is random.}
    decorrelated: {role: remedy, note: 'Random, growing from the last wait.'}
  takeaway: Clients that fail together retry together. A random wait (jitter) spreads them out.
  task:
    lane: constant
    text: Serve the whole crowd with fewer attempts, and sooner.
    controls:
      - label: The wait between attempts
        setting: client.backoff.kind
        options: {constant: Always the same, exponential: Doubles, full-jitter: 'Random, up to a limit that doubles'}
        cure: full-jitter
      - label: Attempts
        setting: client.attempts
        options: {100: Until served, 2: Two}
    goals:
      Every customer is confirmed: belief.confirmed == intents
      At most 85 attempts: attempts <= 85
      The median wait is under 2.2 s: latency_ms.p50 < 2200
  code:
    wrong: |
      time.Sleep(limit)
      limit = min(2*limit, longest)
    right: |
      time.Sleep(rand.N(limit))
      limit = min(2*limit, longest)
