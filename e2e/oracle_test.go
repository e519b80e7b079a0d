package e2e

import (
	"database/sql"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// The oracle works out what happened in a round from its spans and its SQLite files alone. It uses
// none of the code that counts or words a report.

// purchase is one intent's trace, and its rows in the ledger.
type purchase struct {
	*span
	orders []storedOrder
	owner  string // the intent whose order it was told of
}

type storedOrder struct {
	id, status string
	charges    int
}

// playForOracle runs a scenario, and returns what it printed and each lane's purchases.
func playForOracle(t *testing.T, source string) (outcome, map[string][]*purchase) {
	t.Helper()
	temp, kept := t.TempDir(), t.TempDir()
	spansFile := filepath.Join(kept, "spans.jsonl")
	cmd := command(t, "run", writeFile(t, "random.yaml", source), "--sample", "1", "--spans", spansFile)
	cmd.Env = append(cmd.Env, "TMPDIR="+temp, "TMP="+temp)
	wait := start(t, cmd)
	// The run removes its databases as it ends, so they get second names meanwhile. Closing empties their logs into them.
	link := func(name string) {
		eventually(t, name+" exists", func() bool {
			found := must(filepath.Glob(filepath.Join(temp, "*", name)))(t)
			return len(found) > 0 && os.Link(found[0], filepath.Join(kept, name)) == nil
		})
	}
	pays := strings.Contains(source, "payment: {")
	if link("orders.db"); pays {
		link("payments.db")
	}
	ended := wait()

	lanes, byNumber, laneOf := map[string][]*purchase{}, map[string]*purchase{}, map[string]string{}
	for _, s := range readSpans(t, spansFile) {
		switch s.Name() {
		case "place order":
			p := &purchase{span: s}
			lanes[s.lane], byNumber[s.lane+"/"+s.attr("retrylab.intent")] = append(lanes[s.lane], p), p
		case "create order":
			laneOf[s.attr("order.id")] = s.lane
		}
	}
	for _, p := range byNumber { // a waterfall draws the recovery last, beneath the purchase itself
		var recoveries []*span
		recovers := func(s *span) bool { return s.Name() == "recover order" }
		for _, parent := range p.find(func(s *span) bool { return slices.ContainsFunc(s.children, recovers) }) {
			recoveries = append(recoveries, slices.DeleteFunc(slices.Clone(parent.children), func(s *span) bool { return !recovers(s) })...)
			parent.children = slices.DeleteFunc(parent.children, recovers)
		}
		p.children = append(p.children, recoveries...)
	}
	charges := map[string]int{}
	if pays {
		for _, row := range query(t, filepath.Join(kept, "payments.db"), "SELECT 'O' || order_id, '', '' FROM charges") {
			charges[row[0]]++
		}
	}
	for _, row := range query(t, filepath.Join(kept, "orders.db"), "SELECT 'O' || id, intent, status FROM orders ORDER BY id") {
		p := byNumber[laneOf[row[0]]+"/"+row[1]]
		if p == nil {
			t.Fatalf("no span created the order %v", row)
		}
		p.orders = append(p.orders, storedOrder{row[0], row[2], charges[row[0]]})
		for _, told := range lanes[p.lane] {
			if told.attr("order.id") == row[0] {
				told.owner = row[1]
			}
		}
	}
	return ended, lanes
}

func query(t *testing.T, file, statement string) (all [][3]string) {
	t.Helper()
	db := must(sql.Open("sqlite", "file:"+file))(t)
	defer db.Close()
	rows := must(db.QueryContext(t.Context(), statement))(t)
	defer rows.Close()
	for rows.Next() {
		var row [3]string
		if err := rows.Scan(&row[0], &row[1], &row[2]); err != nil {
			t.Fatal(err)
		}
		all = append(all, row)
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	return all
}

func (s *span) ms() float64 {
	return float64(s.EndTimestamp()-s.StartTimestamp()) / float64(time.Millisecond)
}

func (s *span) number(key string) float64 {
	n, _ := strconv.ParseFloat(s.attr(key), 64) // absent means 0
	return n
}

// find lists the span and those beneath it that match.
func (s *span) find(match func(*span) bool) (found []*span) {
	if match(s) {
		found = append(found, s)
	}
	for _, child := range s.children {
		found = append(found, child.find(match)...)
	}
	return found
}

func (s *span) sent() bool    { return s.Kind() == ptrace.SpanKindClient }
func (s *span) arrived() bool { return s.Kind() == ptrace.SpanKindServer }
func (s *span) failed() bool  { return s.Status().Code() == ptrace.StatusCodeError }

func (p *purchase) confirmed() bool { return p.attr("retrylab.belief") == "confirmed" }

// accepted reports a confirmation that named no order.
func (p *purchase) accepted() bool { return p.confirmed() && p.attr("order.id") == "" }

// wrongOrder reports a confirmation that came as the answer to another purchase.
func (p *purchase) wrongOrder() bool {
	return p.owner != "" && p.owner != p.attr("retrylab.intent") && len(p.find(func(s *span) bool { return s.attr("retrylab.answer_to") != "" })) > 0
}

func (p *purchase) lost() bool {
	if p.accepted() || p.wrongOrder() {
		return len(p.orders) == 0
	}
	return p.confirmed() && !slices.ContainsFunc(p.orders, func(o storedOrder) bool { return o.id == p.attr("order.id") })
}

func (p *purchase) charges() (n int) {
	for _, o := range p.orders {
		n += o.charges
	}
	return n
}

// facts are a lane's figures, by the label of their row or else by a name of the oracle's own.
type facts struct {
	exact map[string]float64
	// above and below are how far a figure may be from what the spans show only roughly.
	above, below map[string]float64
}

func (f facts) count(label string, holds bool) {
	if f.exact[label] += 0; holds {
		f.exact[label]++
	}
}

func factsOf(purchases []*purchase) facts {
	f := facts{map[string]float64{}, map[string]float64{}, map[string]float64{}}
	var waits, lastAttempts []float64
	for _, p := range purchases {
		f.addPurchase(p)
		for _, s := range p.find(func(s *span) bool { return s.sent() || s.arrived() }) {
			f.addRequest(s)
		}
		waits = append(waits, p.ms())
		if attempts := p.find(func(s *span) bool { return s.sent() && s.service == "loadgen" && s.Name() == "POST /orders" }); len(attempts) > 0 {
			lastAttempts = append(lastAttempts, attempts[len(attempts)-1].ms())
		}
	}
	percentile := func(label string, of []float64, share float64) {
		if slices.Sort(of); len(of) > 0 {
			f.exact[label] = of[int(math.Ceil(share*float64(len(of))))-1]
			f.above[label], f.below[label] = 1, 1
		}
	}
	percentile("median wait", waits, 0.5)
	percentile("p90 wait", waits, 0.9)
	percentile("p99 wait", waits, 0.99)
	percentile("median last attempt", lastAttempts, 0.5)
	// An attempt's span and the client read the clock at moments that a busy machine can part.
	f.above["median last attempt"], f.below["median last attempt"] = 100, 100
	f.exact["attempts per purchase"] = f.exact["client's attempts"] / f.exact["purchases"]
	f.exact["share confirmed"] = 100 * f.exact["confirmed"] / f.exact["purchases"]
	return f
}

func (f facts) addPurchase(p *purchase) {
	belief, orders := p.attr("retrylab.belief"), len(p.orders)
	f.count("purchases", true)
	for _, label := range []string{"confirmed", "failed", "unknown"} {
		f.count(label, belief == label)
		f.count(label+" with none", belief == label && orders == 0)
		f.count(label+" with some", belief == label && orders > 0)
	}
	for stop, label := range map[string]string{
		"attempts": "last attempt failed", "not-retryable": "not retryable", "retry-after": "Retry-After too long",
		"deadline": "no time left", "budget": "budget empty", "breaker": "breaker open", "canceled": "canceled",
	} {
		f.count(label, p.attr("retry.stop") == stop)
	}
	f.count("served", p.confirmed() && orders == 1 && !p.lost() && !p.wrongOrder())
	f.count("orphans", !p.confirmed() && orders > 0)
	f.count("lost orders", p.lost())
	f.count("lost after a 202", p.lost() && p.accepted())
	f.count("lost otherwise", p.lost() && !p.accepted())
	f.count("given another's order", p.wrongOrder())
	f.exact["crashes"] += float64(len(p.find(func(s *span) bool { return s.Name() == "background" && s.attr("fault.kind") == "crash" })))
	for _, s := range p.find(func(s *span) bool { return s.Name() == "background" }) {
		f.count("refused by a full queue", s.attr("problem.code") == "overloaded")
	}
	// A request that comes after the seal has no span at that service, so these two have only a bound.
	cutOff := p.find(func(s *span) bool {
		return s.attr("cancel.cause") == "sealed" || (s.sent() && !slices.ContainsFunc(s.children, (*span).arrived))
	})
	f.above["requests cut off at the end"] += float64(len(cutOff))
	if orders == 0 {
		f.exact["with none"]++
		f.above["might still have got one"] += float64(min(len(cutOff), 1))
	}
	f.exact["orders"] += float64(orders)
	f.exact["duplicates"] += float64(max(orders-1, 0))
	f.exact["charges"] += float64(p.charges())
	f.exact["double charges"] += float64(max(p.charges()-1, 0))
	f.exact["replays"] += float64(len(p.find(func(s *span) bool { return s.Name() == "replay order" })))
	f.exact["orders with no charge"] += 0
	f.exact["charged, not marked paid"] += 0
	for _, o := range p.orders {
		f.count("orders with no charge", o.status != "placed" && o.charges == 0)
		f.count("charged, not marked paid", o.status == "pending" && o.charges > 0)
	}
}

func (f facts) addRequest(s *span) {
	post, recovery := strings.HasPrefix(s.Name(), "POST"), strings.Contains(s.attr("retrylab.attempt"), "/0.")
	// A span names only the last fault that acted on it, and a dial can outlive its attempt's span.
	f.count("faults fired", s.attr("fault.kind") != "")
	f.above["faults fired"] += 4
	// Attempts that overlap share their losses, and more come between attempts or in a handshake that fails.
	if f.exact["packets lost"] += 0; s.sent() && strings.HasPrefix(s.attr("url.full"), "https:") {
		f.above["faults fired"], f.above["packets lost"] = math.Inf(1), math.Inf(1)
		f.exact["packets lost"] = max(f.exact["packets lost"], s.number("quic.packets_lost"))
	}
	if s.arrived() {
		f.count("calls to "+strings.Replace(s.service, "gateway", "the gateway", 1), post && !recovery)
		f.count("crashes", s.attr("fault.kind") == "crash")
		f.count("refused by a full queue", s.service == "orders" && s.attr("problem.code") == "overloaded" && s.attr("fault.kind") == "" && !slices.ContainsFunc(s.children, (*span).sent))
		if s.attr("fault.kind") != "" { // the refusal may be the fault's, or be replaced by it
			f.above["refused by a full queue"]++
		} else if s.service == "orders" && s.attr("cancel.cause") == "caller-left" && len(s.children) == 0 { // nobody was there to be told
			f.above["refused by a full queue"]++
		}
		f.exact["wasted work at "+s.service] += s.number("retrylab.wasted_ms")
		f.above["wasted work at "+s.service]++ // each span rounds down
		return
	}
	caller := strings.Replace(s.service, "loadgen", "client", 1)
	f.count("recovery's calls", recovery)
	f.count("lookups", !post && caller == "client")
	f.count("client's attempts", post && caller == "client")
	f.count(caller+" timeouts: "+s.attr("timeout.phase")+" phase", true)
	f.count(caller+" timeouts by "+s.attr("timeout.clock"), true)
	for _, c := range s.children {
		f.count(caller+"'s new connections", c.Name() == "connect" && c.attr("connection.reused") == "false" && !c.failed() && c.attr("cancel.cause") == "")
	}
	status := s.attr("http.response.status_code")
	f.count("202 accepted", caller == "client" && status == "202" && !s.failed() && s.attr("cancel.cause") == "")
	if whole := s.attr("error.type") == status; caller != "client" || !post || !whole {
		return
	}
	if s.attr("retrylab.answer_to") != "" && status == "409" { // its code is in another trace
		f.above["409 key-reused"]++
		f.above["409 in-progress"]++
		return
	}
	refused := func(code string) bool {
		return status == "409" && len(s.find(func(c *span) bool { return c.service == "gateway" && c.attr("problem.code") == code })) > 0
	}
	f.count("409 key-reused", refused("key-reused"))
	f.count("409 in-progress", refused("in-progress"))
	f.count("429 or 503", status == "429" || status == "503")
	f.count("a final refusal", status == "400" || status == "422")
	f.count("an error, effect unknown", status == "500" || status == "502" || status == "504")
}

// near reports whether a printed number, such as 1,200, 1.31 s or 94.0%, is a value from least to
// most, as far as its digits go. Times are in milliseconds.
func near(printed string, least, most float64) bool {
	digits, unit, _ := strings.Cut(strings.NewReplacer(",", "", "%", "", "<0.1", "0.0").Replace(printed), " ")
	value, err := strconv.ParseFloat(digits, 64)
	_, decimals, _ := strings.Cut(digits, ".")
	half := 0.501 * math.Pow(10, -float64(len(decimals)))
	if unit == "s" {
		value, half = 1000*value, 1000*half
	}
	return err == nil && least <= value+half && value-half <= most
}

func (f facts) check(label, printed string) error {
	want := f.exact[label]
	if !near(printed, want-f.below[label], want+f.above[label]) {
		return fmt.Errorf("%s is given as %s, but the spans and the ledger have %v", label, printed, want)
	}
	return nil
}

func unnamedSpan(children []*span) *span { return &span{Span: ptrace.NewSpan(), children: children} }
