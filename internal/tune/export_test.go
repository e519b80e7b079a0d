package tune

import (
	"context"

	"github.com/retrylab/retrylab/internal/scenario"
)

// SearchSome is Search among an eighth of the policies.
func SearchSome(ctx context.Context, s *scenario.Scenario, goal Goal) (*Answer, error) {
	all := policies(s, goal)
	return searchAmong(ctx, s, Options{Goal: goal}, all[:len(all)/8])
}
