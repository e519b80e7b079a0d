name: misleading-503
title: A 503 can come after the commit
story: |
  The order API promises that 503 means "refused before any work". But a proxy in the path never
  read that promise: for three first attempts in ten it passes the order on, loses the answer, and
  says 503.

  **Predict.** One client tells the customer that the order failed. One places it afresh, since
  nothing happened. One retries under the same key. Which of them needed the 503 to be true?

  **Look.** `reports-failure` says `failed`, not `unknown`, and the ledger has an order for each
  of those customers. `places-afresh` has a duplicate for each 503. `keeps-key` has a replay for
  each, and nothing to explain.

  **Explain.** A status tells you what its author knew, and you seldom know who the author was. Any
  load balancer or sidecar can write a 5xx after the service behind it has committed. Keep the key
  until you have an answer that only the service could have given: then it does not matter whether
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
