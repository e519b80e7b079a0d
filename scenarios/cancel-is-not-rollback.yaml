name: cancel-is-not-rollback
title: Hanging up does not undo an order
story: |
  Both clients wait 2 s for an answer and then hang up. In one lane the order service is still at
  work, notices the hang-up, and abandons the order. In the other it has committed already, and
  only the reply is missing.

  **Predict.** Is there anything that either client can see, in its error, its timing or its
  socket, that tells it which lane it is in?

  **Look.** The timeouts, the waits and what the client knows are the same in both lanes. The ledger is empty
  in `before-commit` and has every order in `after-commit`. On Linux the timed-out attempt also
  carries what the kernel knew of the connection, `tcp.all_acked`: it is true in both.

  **Explain.** Cancelling is a request to stop, and it races with the work. It saves effort when it
  wins and changes nothing when it loses, and the caller is not told which. TCP cannot help: an ACK
  says that the peer's kernel has the bytes, not that a program acted on them. Only the server
  knows, so ask it again, under the same key.
figures: [timeouts.client.server, belief.unknown, orders]
load: {rate: 10, duration: 1s}
defaults:
  client: {timeouts: {server: 2s}}
lanes:
  - name: before-commit
    orders: {work: 10s}
    expect:
      - timeouts.client.server == intents
      - belief.unknown == intents
      - orders == 0
  - name: after-commit
    faults:
      - {at: orders, kind: drop-response}
    expect:
      - timeouts.client.server == intents
      - belief.unknown == intents
      - orders == intents
