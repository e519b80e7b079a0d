# The waits are longer than the pause that most people choose, and differ, so that the header must be read.
title: Obey Retry-After
story: The gateway is busy, and turns some attempts away. Its `Retry-After` header says how many seconds to wait.
seed: 4 # with it, five references meet the first fault, and three the second
load: {rate: 10, duration: 2s}
faults:
  - {at: gateway, kind: status, status: 429, retry-after: 2s, probability: 0.2, first: 1}
  - {at: gateway, kind: status, status: 503, retry-after: 3s, probability: 0.15, first: 1}
  - {at: orders, kind: drop-response, probability: 0.2}
lanes:
  - name: guest
