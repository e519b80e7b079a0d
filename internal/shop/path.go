package shop

import (
	"strconv"
	"strings"
)

const maxHops = 3

// Path names an attempt: 17/2.1 is intent 17, the client's second attempt, the gateway's first.
// 17/2r1.1 is the same after a proxy or a library has resent the client's attempt once.
// The zero Path belongs to a request that named none.
type Path struct {
	Intent   int
	hops     int
	attempts [maxHops]int
	resends  [maxHops]int
}

// RecoveryPath is the path under which a sweep of recovery charges an intent's pending order.
// No attempt of the client's is behind it, which the 0 in 17/0.1 says.
func RecoveryPath(intent, sweep int) Path { return Path{Intent: intent}.Attempt(0).Attempt(sweep) }

// Attempt extends the path by the next hop's nth attempt. The last hop's replaces its own.
func (p Path) Attempt(n int) Path {
	p.hops = min(p.hops+1, maxHops)
	p.attempts[p.hops-1], p.resends[p.hops-1] = n, 0
	return p
}

// Resend marks the last hop's attempt as its nth resend. 0 is the first arrival, and changes nothing.
func (p Path) Resend(n int) Path {
	if p.hops > 0 {
		p.resends[p.hops-1] += n
	}
	return p
}

// Resends lists which resend of each hop's attempt this is.
func (p Path) Resends() [maxHops]int { return p.resends }

// ClientAttempt counts from 1, and is 0 if the path has none.
func (p Path) ClientAttempt() int { return p.attempts[0] }

// Attempts lists each hop's attempt, the client's first, with 0 for a hop not reached.
func (p Path) Attempts() [maxHops]int { return p.attempts }

// Recovery reports a path that extends a RecoveryPath.
func (p Path) Recovery() bool { return p.Intent > 0 && p.hops > 0 && p.attempts[0] == 0 }

func (p Path) String() string {
	text, separator := strconv.Itoa(p.Intent), "/"
	for hop, n := range p.attempts[:p.hops] {
		text += separator + strconv.Itoa(n)
		if p.resends[hop] > 0 {
			text += "r" + strconv.Itoa(p.resends[hop])
		}
		separator = "."
	}
	return text
}

// ParsePath reads a Retrylab-Attempt value.
func ParsePath(value string) (Path, *Problem) {
	const rule = HeaderAttempt + " must be an intent and up to three attempts, such as 17/2.1"
	intent, attempts, _ := strings.Cut(value, "/")
	n, err := strconv.ParseUint(intent, 10, 31)
	if err != nil {
		return Path{}, BadRequest.Problem(rule)
	}
	path := Path{Intent: int(n)}
	for attempt := range strings.SplitSeq(attempts, ".") {
		attempt, ordinal, resent := strings.Cut(attempt, "r")
		resend, resendErr := strconv.ParseUint(ordinal, 10, 30)
		if n, err = strconv.ParseUint(attempt, 10, 31); err != nil || (resent && resendErr != nil) || path.hops == maxHops {
			return Path{}, BadRequest.Problem(rule)
		}
		path = path.Attempt(int(n)).Resend(int(resend))
	}
	return path, nil
}
