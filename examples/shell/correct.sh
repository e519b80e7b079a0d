#!/bin/sh
# Passes: the key names the order, and curl sends the same headers on each of its retries.
# --retry alone covers timeouts, 429 and most 5xx; --retry-all-errors adds resets and cut bodies.
# The shell discards the answer, since with --output /dev/null curl does not retry after half a body.

place() {
  curl --silent --fail "$RETRYLAB_URL/orders" \
    --max-time 1 --retry 19 --retry-delay 1 --retry-all-errors \
    --header "Authorization: Bearer $RETRYLAB_TOKEN" \
    --header "Idempotency-Key: order-$1" \
    --data "{\"amount_cents\": 1200, \"reference\": \"$1\"}" >/dev/null ||
    echo "reference $1 is not confirmed" >&2
}

for reference in $(seq "$RETRYLAB_COUNT"); do
  place "$reference" &
  [ $((reference % 50)) -ne 0 ] || wait
done
wait
