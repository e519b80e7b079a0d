title: As many intents in flight as the generator allows, each with a connection on every hop
load: {rate: 1500, duration: 3s}
faults:
  - {at: payments, kind: delay, for: 8s}
defaults:
  client: {attempts: 1, pool: {size: 5000}}
  gateway: {pool: {size: 5000}}
  orders: {payment: {pool: {size: 5000}}}
lanes:
  - name: large-pools
  - name: more-large-pools
