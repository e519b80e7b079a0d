name: cancel-is-not-rollback
title: Hanging up does not undo an order
story: |
  **Look.** The timeouts, the waits and what the client knows are the same in both lanes. The ledger is empty
  in `before-commit` and has every order in `after-commit`. On Linux the timed-out attempt also
  carries what the kernel knew of the connection, `tcp.all_acked`: it is true in both.

  **Explain.** Cancelling is a request to stop, and it races with the work. It saves effort when it
  wins and changes nothing when it loses, and the caller is not told which. TCP cannot help: an ACK
  says that the peer's kernel has the bytes, not that a program acted on them. Only the server
  knows, so ask it: look the order up, or send it again under the same key.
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
lesson:
  chapter: Timeouts
  place: 160
  topic: Hanging up
  setup: >
    Two clients each wait 2 s for an answer, and then hang up. For one, the order service is still at work.
    For the other it has finished, and the reply was lost.
  labels: {client: hangs up after 2 s, orders: stops work if its caller hangs up}
  question: Both clients time out and hang up. How can each tell whether its order exists?
  answers:
    - Hanging up cancels it
    - By the error that it gets
    - By TCP's acknowledgment
    - Only by asking the server
  correct: 4
  picture: sequence
  figures: [belief.unknown, orders]
  lanes:
    before-commit: {role: case, note: 'The hang-up comes before the commit, so there is no order. The client sees a timeout.'}
    after-commit: {role: case, note: 'The hang-up comes after the commit, so the order stays. The client sees the same timeout.'}
  takeaway: Hanging up does not undo an order. Only the server knows what happened, so ask it.
  task:
    lane: after-commit
    text: Every reply to an order is lost. Let the customers know of their orders all the same.
    controls:
      - label: Wait for the server
        setting: client.timeouts.server
        options: {2s: 2 s, 3s: 3 s}
      - label: After a timeout
        setting: client.reconcile
        options: {false: Hang up, true: Hang up and look the order up}
        cure: true
    goals:
      Every customer is confirmed: belief.confirmed == intents
      No order without a confirmation: orphans == 0
  code:
    wrong: |
      if timedOut(err) {
          tell("Your order was canceled.")
      }
    right: |
      if timedOut(err) {
          order, found := lookUp(reference)
          if found { return order }
          tell("We are checking your order.")
      }
