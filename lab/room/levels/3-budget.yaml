# A client that tries until it succeeds overspends on the three orders that never can. One that
# tries at most twice leaves others unplaced. A limit of 3 to 6 attempts for an order passes.
title: Stay within a budget
story: Three of the orders can never be placed, and you are not asked to. Place the others, and send at most 45 attempts in all.
load: {rate: 10, duration: 2s}
faults:
  - {at: orders, kind: status, status: 503, intent: 4}
  - {at: orders, kind: status, status: 503, intent: 11}
  - {at: orders, kind: status, status: 503, intent: 17}
  - {at: orders, kind: status, status: 503, probability: 0.3, first: 2}
lanes:
  - name: guest
guest:
  expect: [attempts <= 45]
