package flawed

import "github.com/retrylab/retrylab/internal/shop"

// ChangeOnRetry is the order as the nth attempt sends it when a retry asks for another quantity.
func ChangeOnRetry(draft shop.Draft, n int) shop.Draft {
	draft.Quantity += int64(n - 1)
	return draft
}
