title: As many intents in flight as the generator allows, each with a connection on every hop
load: {rate: 1500, duration: 3s}
faults:
  - {at: payments, kind: delay, for: 8s}
# Long deadlines, so that a slow machine gives no request up.
defaults:
  client: {attempts: 1, deadline: 60s, pool: {size: 5000}}
  gateway: {deadline: 60s, pool: {size: 5000}}
  orders: {deadline: 60s, payment: {deadline: 60s, pool: {size: 5000}}}
lanes:
  - name: large-pools
  - name: more-large-pools
