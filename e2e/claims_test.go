package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// checkClaims holds each part of a printed report to the oracle. Whatever it does not know fails.
func checkClaims(t *testing.T, source string, ended outcome, lanes map[string][]*purchase) {
	t.Helper()
	all, checked := map[string]facts{}, map[string]int{}
	for name, purchases := range lanes {
		all[name] = factsOf(purchases)
	}
	blocks, spoiled := strings.Split(strings.TrimSpace(ended.stdout), "\n\n"), strings.HasPrefix(ended.stdout, "SPOILED")
	if spoiled { // then it must have no sentence on any lane
		blocks, checked["sentences"] = blocks[1:], len(lanes)
	}
	if spoiled && ended.status != 3 || !spoiled && ended.status != 0 {
		t.Errorf("exit status %d\n%s", ended.status, ended.stderr)
	}
	for _, block := range blocks[1:] { // the first repeats the scenario
		lines := strings.Split(block, "\n")
		switch first := strings.TrimSpace(lines[0]); {
		case len(lines) > 1 && strings.HasPrefix(lines[1], "──"):
			checked["table"] += checkTable(t, strings.Fields(first), lines[2:], all)
		case first == "What it means":
			checked["sentences"] += checkSentences(t, lines[1:], all)
		case regexp.MustCompile(`^lane-\d+, purchase \d+$`).MatchString(first):
			checkMessages(t, lines, lanes)
			checked["messages"]++
		case regexp.MustCompile(`^lane-\d+, purchase \d+ `).MatchString(first):
			checkWaterfall(t, lines, lanes)
			checked["waterfalls"]++
		case first == "Warnings":
			checkWarnings(t, source, block, lanes)
		case !regexp.MustCompile(`^(Messages  in order|Traces  on one time scale|Attempt 1\.1 is|TCP ACKed: |Expected$|SPOILED  No lane is judged|PASSED  (\d+ of \d+ rules held|The round was played and audited)\.$)`).MatchString(first):
			t.Errorf("the test does not know this part:\n%s", block)
		}
	}
	for _, part := range []string{"table", "sentences", "messages", "waterfalls"} {
		if checked[part] != len(lanes) {
			t.Errorf("%s: %d of %d lanes were checked", part, checked[part], len(lanes))
		}
	}
}

func checkTable(t *testing.T, lanes, rows []string, all map[string]facts) int {
	t.Helper()
	// The oracle has each of these only once it has seen one, which another table's lanes may have.
	sometimes := regexp.MustCompile(`^(client|gateway|orders)( timeouts[: ]|'s new connections)|^(calls to|wasted work at) |^202 |^409 |^429 or 503$|` +
		`^(a final refusal|an error, effect unknown|crashes|refused by a full queue|lookups|faults fired|recovery's calls)$|` +
		`^(requests cut off at the end|might still have got one)$`)
	section, caller := "", ""
	for _, row := range rows {
		if !strings.HasPrefix(row, " ") {
			section = row
		}
		if section == row || section == "Settings that differ" {
			continue
		}
		cells := regexp.MustCompile(`  +`).Split(strings.TrimSpace(strings.ReplaceAll(row, "✗", " ")), -1)
		label := cells[0]
		if label == "workers busy" { // no span has the number of workers: see TestWorkersBusyIsTheirShareOfTheLoadsTime
			continue
		}
		if clock, found := strings.CutPrefix(label, "of those, by the "); found {
			label = caller + " timeouts by " + strings.TrimSuffix(clock, " limit")
		} else {
			caller, _, _ = strings.Cut(label, " ")
		}
		for i, lane := range lanes {
			_, known := all[lane].exact[label]
			switch cell := cells[i+1]; {
			case cell == "-" && !known:
			case !known && !sometimes.MatchString(label):
				t.Errorf("the test does not know the row %q", row)
			default:
				if err := all[lane].check(label, cell); err != nil {
					t.Errorf("%s: %v", lane, err)
				}
			}
		}
	}
	return len(lanes)
}

func checkSentences(t *testing.T, lines []string, all map[string]facts) int {
	t.Helper()
	// All but the first must be said whenever they are so.
	sentences := [][2]string{
		{"served", `customers? ha(s|ve) exactly one order and knows? it`},
		{"duplicates", `(order is a duplicate|orders are duplicates)`},
		{"unknown with some", `customers? ha(s|ve) an order but no confirmation \((an orphan|orphans)\)`},
		{"failed with some", `customers? (was|were) told that it failed, but ha(s|ve) an order \((an orphan|orphans)\)`},
		{"given another's order", `customers? (was|were) given someone else's order`},
		{"lost after a 202", `customers? (was|were) told that the order was accepted, but ha(s|ve) none \(lost\)`},
		{"lost otherwise", `customers? got a confirmation for an order that is not theirs \(lost\)`},
		{"double charges", `charges? (was|were) for a customer who had already paid`},
		{"orders with no charge", `orders? ha(s|ve) no charge`},
		{"charged, not marked paid", `orders? (was|were) charged, but (is|are) not marked as paid`},
		{"requests cut off at the end", `requests? (was|were) cut off by the end of the round`},
	}
	noOrder := [][2]string{
		{"unknown with none", `customers? ha(s|ve) no order and cannot be sure of it`},
		{"failed with none", `customers? ha(s|ve) no order and knows? it`},
	}
	undecided := [][2]string{{"might still have got one", `customers? might still have got an order`}, {"with none", `customers? ha(s|ve) no order`}}
	summaries := regexp.MustCompile(`(lane-\d+) ([^-]*\.)`).FindAllStringSubmatch(strings.Join(strings.Fields(strings.Join(lines, " ")), " "), -1)
	for _, summary := range summaries {
		lane, rest := summary[1], summary[2]
		last := noOrder
		if said := regexp.MustCompile(`(\d+) ` + undecided[0][1]).FindStringSubmatch(rest); said != nil {
			last = undecided
			all[lane].exact["with none"] -= must(strconv.ParseFloat(said[1], 64))(t)
		}
		for i, sentence := range slices.Concat(sentences, last) {
			said := regexp.MustCompile(`([\d,]+) ` + sentence[1] + `\.`).FindStringSubmatch(rest)
			if said == nil && i == 0 {
				continue
			} else if said == nil {
				said = []string{"", "0"}
			}
			if err := all[lane].check(sentence[0], said[1]); err != nil {
				t.Errorf("%s, in %q: %v", lane, summary[2], err)
			}
			rest = strings.Replace(rest, said[0], "", 1)
		}
		if strings.TrimSpace(rest) != "" {
			t.Errorf("%s: the test does not know the sentence %q", lane, rest)
		}
	}
	return len(summaries)
}

func checkWarnings(t *testing.T, source, block string, lanes map[string][]*purchase) {
	t.Helper()
	for _, warning := range strings.Split(strings.Join(strings.Fields(block), " "), " ! ")[1:] {
		never := regexp.MustCompile(`^lane (\S+): the (\S+) fault at \S+ never fired`).FindStringSubmatch(warning)
		switch {
		case never != nil:
			_, settings, _ := strings.Cut(source, "name: "+never[1]+"\n")
			settings, _, _ = strings.Cut(settings, "name: ")
			fired := slices.ContainsFunc(lanes[never[1]], func(p *purchase) bool {
				return len(p.find(func(s *span) bool {
					return s.attr("fault.kind") == never[2] || never[2] == "drop-packets" && s.number("quic.packets_lost") > 0
				})) > 0
			})
			if fired && strings.Count(settings, "kind: "+never[2]) < 2 { // spans do not tell two faults of a kind apart
				t.Errorf("the spans refute the warning %q", warning)
			}
		case strings.Contains(warning, "the latencies include that"): // the machine's doing
		default:
			t.Errorf("the test does not know the warning %q", warning)
		}
	}
}

// drawnRow is a row of a printed waterfall.
type drawnRow struct {
	label, took, notes string
	children           []*drawnRow
}

func checkWaterfall(t *testing.T, lines []string, lanes map[string][]*purchase) {
	t.Helper()
	title := strings.Fields(strings.ReplaceAll(lines[0], ",", ""))
	p := lanes[title[0]][slices.IndexFunc(lanes[title[0]], func(p *purchase) bool { return p.attr("retrylab.intent") == title[2] })]
	const barWidth, tookWidth = 22, 8
	bar := strings.Index(lines[0], " 0 ─") + 1
	var path []*drawnRow
	for _, line := range lines[1:] {
		columns := []rune(fmt.Sprintf("%-100s", line))
		column := func(from, to int) string { return strings.TrimSpace(string(columns[from:to])) }
		label := strings.TrimLeft(string(columns[:bar]), " │├└")
		row := &drawnRow{label: strings.TrimSpace(label), took: column(bar+barWidth, bar+barWidth+tookWidth), notes: column(bar+barWidth+tookWidth, len(columns))}
		if row.label == "" {
			path[len(path)-1].notes += " " + row.notes
			continue
		}
		depth := (bar - len([]rune(label)) - 2) / 2
		if path = append(path[:depth], row); depth > 0 {
			path[depth-1].children = append(path[depth-1].children, row)
		}
	}
	if err := p.shows(path[0], p.span); err != nil {
		t.Errorf("%v, in\n%s", err, strings.Join(lines, "\n"))
	}
}

// shows reports why a row and those beneath it are not a true picture of a span.
func (p *purchase) shows(row *drawnRow, s *span) error {
	if row.took != "" && s.Name() != "" && !near(row.took, s.ms(), s.ms()) {
		return fmt.Errorf("%s took %v ms, not %s", row.label, s.ms(), row.took)
	}
	if err := p.checkNotes(row, s); err != nil {
		return err
	}
	for _, child := range row.children {
		err := fmt.Errorf("%s has no %s", row.label, child.label)
		for _, candidate := range candidates(child.label, s) {
			if err = p.shows(child, candidate); err == nil {
				break
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// candidates are the children that a label may stand for. A folded row stands for a run of requests,
// which become the children of a span with no name.
func candidates(label string, parent *span) (found []*span) {
	requests := slices.DeleteFunc(slices.Clone(parent.children), func(s *span) bool { return !s.sent() && !s.arrived() })
	if count, folded := strings.CutSuffix(label, " more requests"); folded {
		n, _ := strconv.Atoi(count)
		for i := 0; i+n <= len(requests); i++ {
			found = append(found, unnamedSpan(requests[i:i+n]))
		}
		return found
	}
	label = strings.TrimSuffix(label, " …")
	for _, s := range parent.children {
		_, attempt, _ := strings.Cut(s.attr("retrylab.attempt"), "/")
		recovery := strings.NewReplacer("run ", "0.", ", attempt ", ".").Replace(label)
		if s.arrived() && label == s.service || s.sent() && (label == "attempt "+attempt || recovery == attempt) ||
			label == "lookup by reference" && s.sent() && strings.HasPrefix(s.Name(), "GET") || label == s.Name() || label == s.Name()+" phase" {
			found = append(found, s)
		}
	}
	return found
}

func (p *purchase) checkNotes(row *drawnRow, s *span) error {
	notes, ledger, audited := strings.Cut(row.notes, "ledger: ")
	var ids []string
	for _, o := range p.orders {
		ids = append(ids, o.id)
	}
	if audited && ledger != strings.Join(ids, ", ") {
		return fmt.Errorf("the ledger has %v, not %s", ids, ledger)
	}
	for note := range strings.SplitSeq(notes, ", ") {
		if note == "" {
			continue
		}
		if holds, known := p.noteHolds(note, s); !known {
			return fmt.Errorf("the test does not know the note %q", note)
		} else if !holds {
			return fmt.Errorf("%s: the note %q is false of %v", row.label, note, s.Attributes().AsRaw())
		}
	}
	return nil
}

func (p *purchase) noteHolds(note string, s *span) (holds, known bool) {
	var m []string
	is := func(pattern string) bool {
		m = regexp.MustCompile("^" + pattern + "$").FindStringSubmatch(note)
		return m != nil
	}
	// each is for a claim that a folded row makes of all its requests.
	each := func(holds func(*span) bool) bool {
		if s.Name() != "" {
			return holds(s)
		}
		return !slices.ContainsFunc(s.children, func(c *span) bool { return !holds(c) })
	}
	has := func(key, value string) bool { return each(func(s *span) bool { return s.attr(key) == value }) }
	beneath := func(match func(*span) bool) float64 { return float64(len(s.find(match))) }
	timedOut := func(s *span) bool { return s.attr("timeout.phase") != "" }
	causes := map[string]string{"caller left": "caller-left", "caller's deadline passed": "inherited-deadline", "process died": "crash", "round ended": "sealed"}
	switch {
	case is(`◄ the (.+ m?s) (\S+)( timeout)? fired`):
		limit := s.attr("timeout.clock")
		if limit == "phase" {
			limit = strings.Replace(s.Name(), "server", "response", 1)
		}
		return limit == m[2] && has("timeout.phase", s.Name()) && near(m[1], s.number("timeout.limit_ms"), s.number("timeout.limit_ms")), true
	case is(`(then )?timed out`):
		return each(timedOut), true
	case is(`(\d+) timed out`):
		n := float64(len(slices.DeleteFunc(slices.Clone(s.children), func(c *span) bool { return !timedOut(c) })))
		return near(m[1], n, n), true
	case is(`had (.+) left`):
		return near(m[1], s.number("deadline.remaining_ms"), s.number("deadline.remaining_ms")), true
	case is(`worked on for (.+)`):
		return near(m[1], s.number("retrylab.wasted_ms"), s.number("retrylab.wasted_ms")), true
	case is(`(\d{3})(?: ([a-z-]+))?`):
		return has("http.response.status_code", m[1]) && (m[2] == "" || has("problem.code", m[2])), true
	case is(`(yet )?(create|replay)e?d (([OC])\d+)`):
		kind := map[string]string{"O": "order", "C": "charge"}[m[4]]
		succeeded := strings.HasPrefix(s.attr("http.response.status_code"), "2") && !s.failed()
		return (m[1] == "" || !succeeded) && beneath(func(c *span) bool { return c.Name() == m[2]+" "+kind && c.attr(kind+".id") == m[3] }) > 0, true
	case is(`and (\d+) more`):
		return near(m[1], 1, beneath(func(c *span) bool { return c.attr("order.id")+c.attr("charge.id") != "" })-3), true
	case is(`(\d+) calls to (\w+)`):
		n := beneath(func(c *span) bool { return c.arrived() && c.service == m[2] })
		return near(m[1], n, n), true
	case is(`(\d+) hidden resends?`):
		return has("retrylab.hidden_resends", m[1]), true
	case is(`(\d+) packets? lost`):
		return has("quic.packets_lost", m[1]), true
	case is(`read the answer to (.+)`):
		return has("retrylab.answer_to", m[1]), true
	case is(`was given (O\d+) of purchase (\d+)`):
		return p.wrongOrder() && p.attr("order.id") == m[1] && p.owner == m[2], true
	case is(`fault: (.+)`):
		return has("fault.kind", m[1]), true
	case is(`(confirmed|failed|unknown)(?:: (.+))?`):
		return has("retrylab.belief", m[1]) && (m[2] == "" || factsOf([]*purchase{p}).exact[m[2]] == 1), true
	case is(`reused connection lost`):
		return has("error.type", "connection_lost") && beneath(func(c *span) bool { return c.service == s.service && c.attr("connection.reused") == "true" }) > 0, true
	case each(func(s *span) bool { return s.attr("error.type") == strings.ReplaceAll(note, " ", "_") }):
		return true, true
	case causes[note] != "":
		return has("cancel.cause", causes[note]), true
	}
	holds, known = map[string]bool{
		"reused": has("connection.reused", "true"), "TCP ACKed": p.acked(s), "canceled": s.attr("cancel.cause") != "",
		"◄ failed here": s.failed(), "as Retry-After asked": has("backoff.retry_after", "true"), "as before": p.repeats(s),
		"✗ orphan": !p.confirmed() && len(p.orders) > 0, "✗ duplicate": len(p.orders) > 1, "✗ double-charge": p.charges() > 1,
		"✗ lost": p.lost(), "the confirmed order is not theirs": p.lost() && !p.accepted(),
		"accepted but never committed": p.lost() && p.accepted(), "✗ wrong-order": p.wrongOrder(),
	}[note]
	return holds, known
}

// acked reports whether the kernel had the whole request acknowledged, in a phase's attempt.
func (p *purchase) acked(phase *span) bool {
	return len(p.find(func(s *span) bool {
		return (s == phase || s.SpanID() == phase.ParentSpanID()) && s.attr("tcp.all_acked") == "true"
	})) > 0
}

// repeats reports whether a request ended as the one before it did.
func (p *purchase) repeats(s *span) bool {
	siblings := p.find(func(c *span) bool { return c.ParentSpanID() == s.ParentSpanID() && (c.sent() || c.arrived()) })
	i := slices.Index(siblings, s)
	return i > 0 && !slices.ContainsFunc([]string{"http.response.status_code", "error.type", "fault.kind", "timeout.phase"},
		func(key string) bool { return siblings[i-1].attr(key) != s.attr(key) })
}
