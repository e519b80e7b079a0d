# Every mystery plays this, with one fault added to the lane. The settings are the same for all, so
# that only the fault sets their traces apart.
name: mystery
load: {rate: 12, duration: 1s}
lanes:
  - name: shop
    client:
      attempts: 2
      timeouts: {connect: 1s, server: 1s, body-read: 1s}
      pool: {reuse: false}
    orders: {payment: {}}
