name: misleading-503
title: A 503 can come after the commit
story: |
  **Look.** `reports-failure` says `failed`, not `unknown`, and the ledger has an order for each
  of those customers. `places-afresh` has a duplicate for each 503. `keeps-key` has a replay for
  each, and nothing to explain.

  **Explain.** A status tells you what its author knew, and you seldom know who the author was. Any
  load balancer or sidecar can write a 5xx after the service behind it has committed. Keep the key
  until you have a final answer that only the service could have given: then it does not matter whether
  the 503 was true.
figures: [orphans, duplicates, replayed]
load: {rate: 50, duration: 2s}
faults:
  - {at: gateway, kind: status, status: 503, handled: true, probability: 0.3, first: 1}
defaults:
  client: {attempts: 3}
lanes:
  - name: reports-failure
    client: {attempts: 1}
    expect:
      - matrix.failed.one > 0
      - orphans == faults[0].fired
  - name: places-afresh
    client: {key: per-attempt}
    expect:
      - duplicates > 0
      - duplicates == faults[0].fired
  - name: keeps-key
    expect:
      - belief.confirmed == intents
      - duplicates == 0 && orphans == 0
      - replayed == faults[0].fired
lesson:
  chapter: Idempotency
  place: 260
  topic: An error from the server
  setup: >
    The order API promises that 503 means "refused before any work". The client reaches it through a gateway
    that another team runs, and three first attempts in ten get a 503.
  labels: {gateway: run by another team, orders: promises that 503 means no order}
  question: A client gets a 503, and places the order afresh with a new key. Is that safe?
  answers:
    - No, the first order may exist
    - Yes, a 503 means that nothing happened
    - Yes, if it waits first
  correct: 1
  picture: sequence
  figures: [orphans, duplicates]
  lanes:
    reports-failure: {role: mistake, note: 'Trusts the gateway''s 503 and reports a failure, but the order exists.'}
    places-afresh: {role: mistake, note: 'Trusts the 503 and starts again with a new key, which orders twice.'}
    keeps-key: {role: remedy, note: 'Retries with the same key, which is safe whether the 503 was true or not.'}
  takeaway: Any proxy can write a 5xx after the service has committed. Keep the key until you have a final answer.
  task:
    lane: reports-failure
    text: Give every customer exactly one order, and tell them the truth about it.
    controls:
      - label: After a 503
        setting: client.attempts
        options: {1: Report a failure, 3: Try again}
        cure: 3
      - label: Key
        setting: client.key
        options: {per-intent: One for each purchase, per-attempt: New for each attempt}
    goals:
      No order without a confirmation: orphans == 0
      No duplicates: duplicates == 0
  code:
    wrong: |
      if status == 503 { // "nothing happened"
          send(order, newKey())
      }
    right: |
      if status >= 500 { // whoever wrote it
          send(order, key)
      }
