# Lost requests fail a client that never retries, and lost replies one that retries under a new key.
title: Exactly once
story: Some requests are lost, and so are some replies. Your client cannot tell which.
load: {rate: 10, duration: 2s}
faults:
  - {at: orders, kind: drop-request, probability: 0.25}
  - {at: orders, kind: drop-response, probability: 0.3}
lanes:
  - name: guest
