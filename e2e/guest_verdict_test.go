package e2e

import "testing"

func TestAGuestIsJudgedOnWhatItDidAndNotOnTheScenariosFlaws(t *testing.T) {
	t.Parallel()
	const two = "load: {rate: 2, duration: 1s}\n"
	with := func(fault, lane string) string {
		return two + "defaults: {gateway: {deadline: 30s}, orders: {deadline: 25s}}\nfaults: [" + fault + "]\nlanes: [{name: a, " + lane + "}]\n"
	}
	const lostReply = "{at: gateway, kind: reset, first: 1}"
	for name, c := range map[string]struct {
		yaml, habit string
		status      int
		want        []string
	}{
		"never retries":       {with(lostReply, ""), "no-retry", 1, []string{"✗ left-in-doubt: 1-2", "missing 0"}},
		"ignores Retry-After": {with("{at: orders, kind: status, status: 429, retry-after: 30s, first: 4}", ""), "same-key", 1, []string{"✗ early-retry: 1-2", "Retry-After: 30"}},
		"no backoff":          {with("{at: gateway, kind: status, status: 503, first: 15}", ""), "no-pause", 1, []string{"✗ hammering"}},
		"never stops":         {with("", ""), "never-stop", 1, []string{"✗ hammering: 1-2", "after it was confirmed"}},
		"spent body":          {with("{at: gateway, kind: status, status: 502, first: 1}", ""), "spent-body", 1, []string{"✗ changed-retry: 1-2", "an empty body", "400 bad-json"}},
		"over its budget":     {with(lostReply, "") + "guest: {expect: [attempts <= intents]}", "same-key", 1, []string{"attempts = 4", "guest.expect did not hold"}},

		"stops at a 400":   {with("{at: orders, kind: status, status: 400, intent: 2}", ""), "same-key", 0, []string{"refused it for good", "Tested: final refusals."}},
		"looks it up":      {with(lostReply, ""), "look-up", 0, []string{"attempts 2", "Tested: unknown outcomes."}},
		"unique reference": {with(lostReply, "orders: {unique-reference: true}"), "fresh-key", 0, []string{"Nothing in this scenario tested its keys."}},
		"meets no fault":   {with("", ""), "fresh-key", 0, []string{"Tested: none of the rules.", "Nothing in this scenario tested its keys."}},
		"flawed store":     {with(lostReply, "orders: {idempotency: none}"), "same-key", 0, []string{"not counted against the client: 1-2", "idempotency: none", "Tested: keys"}},
		"expired key":      {with(lostReply, "orders: {key-ttl: 1ms}"), "same-key", 0, []string{"forgets a key after 1ms"}},
		"double charges": {with("{at: payments, kind: reset, first: 1}", "orders: {payment: {key: per-attempt, deadline: 20s}}"), "same-key", 0,
			[]string{"double charges 2 the scenario's doing"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ended := retrylab(t, guestArgs(t, c.yaml, c.habit)...)
			if ended.status != c.status {
				t.Errorf("exit status %d\n%s%s", ended.status, ended.stdout, ended.stderr)
			}
			wantText(t, ended.stdout, c.want...)
		})
	}
}
