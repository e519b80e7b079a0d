title: Which policy should checkout use for its calls to orders?
load: {rate: 100, duration: 20s, arrivals: poisson}
faults:
  - {at: orders, kind: status, status: 503, probability: 0.02}
  - {at: orders, kind: drop-response, probability: 0.01}
defaults:
  orders: {workers: 20}
lanes:
  - name: today
    client: {attempts: 3, timeouts: {server: 1s}}
