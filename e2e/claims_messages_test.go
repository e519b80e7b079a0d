package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// checkMessages holds each step of a printed sequence to the purchase's spans.
func checkMessages(t *testing.T, lines []string, lanes map[string][]*purchase) {
	t.Helper()
	title := strings.Fields(strings.ReplaceAll(lines[0], ",", ""))
	p := lanes[title[0]][slices.IndexFunc(lanes[title[0]], func(p *purchase) bool { return p.attr("retrylab.intent") == title[2] })]
	s, text := printedSequence{purchase: p, keys: map[string]string{}}, strings.Join(lines, "\n")
	const margin = 10 // the times end here
	var claims []string
	for _, line := range lines[2:] {
		if drawn := string([]rune(line)[margin:]); strings.HasPrefix(line, strings.Repeat(" ", margin)) {
			claims = append(claims, strings.Split(strings.TrimSuffix(drawn, ","), ", ")...)
		} else {
			claims = append(claims, strings.Trim(drawn, " │─►◄✗○■┆⋮"))
		}
	}
	for _, claim := range claims {
		if holds, known := s.holds(claim); !known || !holds {
			t.Errorf("%q is false or unknown (known: %t), in\n%s", claim, known, text)
		}
	}
	for _, o := range p.orders {
		if !regexp.MustCompile(`commit ` + o.id + `\b|more steps`).MatchString(text) {
			t.Errorf("the commit of %s is not in\n%s", o.id, text)
		}
	}
}

type printedSequence struct {
	*purchase
	keys map[string]string // by short name
}

func (p printedSequence) has(match func(*span) bool) bool { return len(p.find(match)) > 0 }

// keyed reports whether a matching span has the named key. A new name must be for a new key.
func (p printedSequence) keyed(name string, match func(*span) bool) bool {
	return p.has(func(s *span) bool {
		key := s.attr("idempotency.key")
		if !match(s) || (key == "") != (name == "") {
			return false
		}
		for other, its := range p.keys {
			if (other == name) != (its == key) {
				return false
			}
		}
		p.keys[name] = key
		return true
	})
}

func eventOf(s *span, name string) (ptrace.SpanEvent, bool) {
	for _, event := range s.Events().All() {
		if event.Name() == name {
			return event, true
		}
	}
	return ptrace.SpanEvent{}, false
}

func (p printedSequence) holds(claim string) (holds, known bool) {
	var m []string
	is := func(pattern string) bool {
		m = regexp.MustCompile(`^(?:#\S+ )?` + pattern + "$").FindStringSubmatch(claim)
		return m != nil
	}
	with := func(key, value string) bool { return p.has(func(s *span) bool { return s.attr(key) == value }) }
	lasted := func(name, took string) bool {
		return p.has(func(s *span) bool { return s.Name() == name && near(took, s.ms(), s.ms()) })
	}
	waits := map[string]string{
		"waits": "backoff", "pool wait": "pool-wait", "connecting": "connect", "reads body": "body-read",
		"delayed": "delay", "queued": "queue", "awaits key": "await key", "works": "work",
	}
	switch {
	case is(`(?:order|charge|resent)(?: ([KP]\d+))?`):
		path, numbered := strings.CutPrefix(strings.Fields(claim)[0], "#")
		attempt := regexp.MustCompile(`/` + regexp.QuoteMeta(path) + `(r\d+.*)?(\.1)*$`)
		return p.keyed(m[1], func(s *span) bool {
			return strings.HasPrefix(s.Name(), "POST") && (s.Name() == "POST /charges") == strings.HasPrefix(m[1], "P") &&
				(!numbered || attempt.MatchString(s.attr("retrylab.attempt")))
		}), true
	case is(`([KP]\d+)\? (not )?found`):
		return p.keyed(m[1], func(s *span) bool {
			event, made := eventOf(s, "key.lookup")
			return made && event.Attributes().AsRaw()["found"] == (m[2] == "")
		}), true
	case is(`commit ([OC]\d+)(?: \+ ([KP]\d+))?`):
		noun := map[byte]string{'O': "order", 'C': "charge"}[m[1][0]]
		committed := func(s *span) bool {
			row, made := eventOf(s, noun+".commit")
			key, keyMade := eventOf(s, "key.commit")
			return made && s.attr(noun+".id") == m[1] && (keyMade && key.Timestamp() == row.Timestamp()) == (m[2] != "")
		}
		return p.has(committed) && (m[2] == "" || p.keyed(m[2], committed)), true
	case is(`commit (K\d+)`):
		return p.keyed(m[1], func(s *span) bool { _, made := eventOf(s, "key.commit"); return made }), true
	case is(`(\d{3}) headers()`), is(`gets (\d{3})()`), is(`(\d{3})(?: ([a-z-]+)…?)?`):
		return p.has(func(s *span) bool {
			return s.attr("http.response.status_code") == m[1] && (m[1][0] == '2' || strings.HasPrefix(s.attr("problem.code"), m[2]))
		}), true
	case is(`timeout after (.+)`):
		return p.has(func(s *span) bool { return s.attr("timeout.phase") != "" && near(m[1], s.ms(), s.ms()) }), true
	case is(`([a-z ]+) (<?[\d.]+ m?s)`) && waits[m[1]] != "":
		return lasted(waits[m[1]], m[2]), true
	case is(`(\d+) packets? lost`):
		return with("quic.packets_lost", m[1]), true
	case is(`(\d+) more (fails? alike|steps)`):
		return near(m[1], 1, float64(len(p.find(func(*span) bool { return true })))), true
	case is(`(\d+) new orders?`):
		return near(m[1], float64(len(p.orders)), float64(len(p.orders))), true
	case is(`(\d+) charges?`):
		return near(m[1], float64(p.charges()), float64(p.charges())), true
	case is(`client: (\w+)`):
		return p.attr("retrylab.belief") == m[1], true
	case is(`(✗ .+|(?:created|replayed) [OC]\d+)`):
		return p.noteHolds(m[1], p.span)
	}
	is(`(.*)`)
	unanswered := p.has(func(s *span) bool { return (s.sent() || s.arrived()) && s.attr("http.response.status_code") == "" })
	named := func(name string) bool { return p.has(func(s *span) bool { return s.Name() == name }) }
	misread := p.has(func(s *span) bool { return s.attr("retrylab.answer_to") != "" })
	holds, known = map[string]bool{
		"reply lost": unanswered, "reply too late": unanswered, "reply not read": unanswered, "reply unread": misread, "reads an old reply": misread,
		"deadline passed": with("timeout.clock", "deadline"), "crash": with("cancel.cause", "crash"),
		"canceled": p.has(func(s *span) bool { return s.sent() && s.attr("cancel.cause") != "" }), "body complete": named("body-read"),
		"stops: caller left": with("cancel.cause", "caller-left"), "stops: deadline passed": with("cancel.cause", "inherited-deadline"),
		"stops: round ended": with("cancel.cause", "sealed"), "later: recovery": named("recover order"),
		"look order up": named("GET /orders"), "reference? found": named("replay order"),
	}[m[1]]
	if !known && with("error.type", strings.ReplaceAll(m[1], " ", "_")) {
		return true, true
	}
	return holds, known
}
