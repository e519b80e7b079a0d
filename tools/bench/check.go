package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// check times both kinds of `retrylab check`. The first needs curl.
func (b *bench) check(ctx context.Context) (rows []row, err error) {
	clients, err := interleave(1, b.checkClient(ctx, 10), b.checkClient(ctx, 1))
	if err != nil {
		return nil, err
	}
	rows = []row{
		{"check -- curl with one call and --max-wait 5s", "s", clients[1], nil, atMost(10)},
		{"check -- curl, 10 calls against 1", "s", clients[0], clients[1], atMost(tenfold)},
	}
	url, token, stop, err := b.startGateway(ctx)
	if err != nil {
		return rows, err
	}
	defer stop()
	endpoints, err := interleave(3, b.checkEndpoint(ctx, url, token, 50_000), b.checkEndpoint(ctx, url, token, 5000))
	if err != nil {
		return rows, err
	}
	return append(rows, row{"check URL, a body of 50 kB against 5 kB", "s", endpoints[0], endpoints[1], atMost(tenfold)}), nil
}

// checkClient has one curl make so many calls, each to a path and under a key of its own.
func (b *bench) checkClient(ctx context.Context, calls int) func() (float64, error) {
	args := []string{"check", "--max-wait=5s", "--", "curl"}
	for i := range calls {
		name := string(rune('a' + i))
		args = append(args, "-sf", "-m1", "--retry", "2", "--retry-all-errors", "--retry-delay", "1", "-d", "call="+name,
			"-H", "Idempotency-Key: "+name+"-{{unique}}", "{url}/v1/"+name, "--next")
	}
	return b.timed(ctx, args[:len(args)-1]...)
}

func (b *bench) checkEndpoint(ctx context.Context, url, token string, size int) func() (float64, error) {
	return func() (float64, error) {
		file := filepath.Join(b.dir, "order.json")
		if err := os.WriteFile(file, fmt.Appendf(nil, `{"amount_cents": 1200%s}`, strings.Repeat(" ", size)), 0o600); err != nil {
			return 0, err
		}
		return b.timed(ctx, "check", url+"/orders", "--body", file, "-H", "Authorization: Bearer "+token)()
	}
}

// timed runs retrylab, and gives the seconds that it took.
func (b *bench) timed(ctx context.Context, args ...string) func() (float64, error) {
	return func() (float64, error) {
		ended, err := execute(command(ctx, b.retrylab, args...))
		return ended.wall.Seconds(), err
	}
}
