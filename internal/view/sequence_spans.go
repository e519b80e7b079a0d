package view

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/phase"
)

// A shorter wait than these explains nothing, and gets no step.
const (
	notableWork = 20 * time.Millisecond
	notableWait = 200 * time.Millisecond
)

// span is a row with those beneath it.
type span struct {
	traces.Row
	children []*span
}

// spanTree makes spans of the leading rows at one depth, later by shift, and returns the rows after them.
func spanTree(rows []traces.Row, depth int, shift time.Duration) (spans []*span, rest []traces.Row) {
	for len(rows) > 0 && rows[0].Depth >= depth {
		s := &span{Row: rows[0]}
		s.Offset += shift
		s.children, rows = spanTree(rows[1:], s.Depth+1, shift)
		spans = append(spans, s)
	}
	return spans, rows
}

func (s *span) end() time.Duration { return s.Offset + s.Duration }

func (s *span) isAttempt() bool { return s.Kind == trace.SpanKindClient && calleeOf(s.Service) != "" }

func (s *span) isArrival() bool { return s.Kind == trace.SpanKindServer && callerOf(s.Service) != "" }

func (s *span) isStore() bool {
	_, noun, _ := strings.Cut(s.Name, " ")
	return callerOf(s.Service) != "" && s.Name != tracing.RecoverOrder && (noun == "order" || noun == "charge")
}

// phase returns one of an attempt's phases, or nil if it was not reached.
func (s *span) phase(p phase.Phase) *span {
	if at := slices.IndexFunc(s.children, func(child *span) bool { return child.Phase == p }); at >= 0 {
		return s.children[at]
	}
	return nil
}

// path is the attempt path without the intent, and without the last hops if each was a first attempt.
func (s *span) path() string {
	_, path, _ := strings.Cut(s.Attempt, "/")
	for strings.HasSuffix(path, ".1") {
		path = strings.TrimSuffix(path, ".1")
	}
	if strings.HasPrefix(path, "0") { // a recovery's
		return ""
	}
	return path
}

func calleeOf(caller shop.Service) shop.Service {
	return map[shop.Service]shop.Service{shop.Loadgen: shop.Gateway, shop.Gateway: shop.Orders, shop.Orders: shop.Payments}[caller]
}

func callerOf(callee shop.Service) shop.Service {
	return map[shop.Service]shop.Service{shop.Gateway: shop.Loadgen, shop.Orders: shop.Gateway, shop.Payments: shop.Orders}[callee]
}

// stepReader turns spans into steps, in the order of their tree.
type stepReader struct {
	fold  bool
	trace trace.TraceID
	keys  map[string][]string // by the letter of their names

	steps   []Step
	handled []handling
	attempt string // the client's attempt that is being read
}

// handling is the time for which a service had a request in hand.
type handling struct {
	service  shop.Service
	from, to time.Duration
}

func (r *stepReader) add(step Step) {
	step.To, step.Trace, step.attempt = cmp.Or(step.To, step.From), r.trace, r.attempt
	r.steps = append(r.steps, step)
}

// keyName gives K1, K2 and so on to the keys of orders, and P1, P2 to those of payments.
func (r *stepReader) keyName(key string, at shop.Service) string {
	if key == "" {
		return ""
	}
	letter := "K"
	if at == shop.Payments {
		letter = "P"
	}
	if !slices.Contains(r.keys[letter], key) {
		r.keys[letter] = append(r.keys[letter], key)
	}
	return letter + strconv.Itoa(slices.Index(r.keys[letter], key)+1)
}

func (r *stepReader) readAll(siblings []*span) {
	for i := 0; i < len(siblings); i++ {
		s := siblings[i]
		r.read(s)
		if !r.fold {
			continue
		}
		if repeats, last := repeatsOf(siblings[i:]); repeats > 0 {
			r.add(Step{
				Kind: FoldedStep, At: siblings[i+last].end(), From: cmp.Or(senderOf(s), shop.Loadgen), Tone: faint,
				Label:    Count(repeats, "more fails alike", "more fail alike"),
				Sentence: Count(repeats, "more attempt fails", "more attempts fail") + " in the same way.",
			})
			i += last
		}
	}
}

func senderOf(s *span) shop.Service {
	if s.isArrival() {
		return callerOf(s.Service)
	}
	return s.Service
}

// repeatsOf counts the requests after the first span that failed as it did and created nothing.
// last is the place of the last of them.
func repeatsOf(siblings []*span) (repeats, last int) {
	first := siblings[0]
	calledOff := first.Service == shop.Loadgen && first.Cancel != "" // as a hedge is when another wins: it has not failed
	if !first.isAttempt() && !first.isArrival() || first.Status/100 == 2 || calledOff {
		return 0, 0
	}
	for i, s := range siblings[1:] {
		if s.Name == "backoff" {
			continue
		}
		alike := s.Name == first.Name && s.Status == first.Status && s.ErrorType == first.ErrorType && s.Cancel == first.Cancel
		if !alike || len(addCreated(addCreated(nil, s.Orders), s.Charges)) > 0 {
			break
		}
		repeats, last = repeats+1, i+1
	}
	return repeats, last
}

func (r *stepReader) read(s *span) {
	if senderOf(s) == shop.Loadgen && (s.isAttempt() || s.isArrival()) {
		r.attempt = s.path()
		defer func() { r.attempt = "" }()
	}
	switch {
	case s.isAttempt():
		r.readAttempt(s)
	case s.isArrival(): // a guest's, whose own spans are not here
		r.readArrival(s, nil, false)
	case s.Name == tracing.Background && s.Cancel == "crash":
		r.readAll(s.children)
		r.add(crashIn(s))
	case s.isStore():
		r.readAll(s.children)
		r.readStore(s)
	default:
		r.readWait(s)
		r.readAll(s.children)
	}
}

func (r *stepReader) readWait(s *span) {
	if s.Service != shop.Loadgen && callerOf(s.Service) == "" {
		return
	}
	wait := func(atLeast time.Duration, label, sentence string) {
		if took := Duration(s.Duration); s.Duration >= atLeast {
			r.add(Step{
				Kind: WaitStep, At: s.Offset, From: s.Service, Tone: faint,
				Label: strings.Replace(label, "…", took, 1), Sentence: subject(s.Service) + " " + strings.Replace(sentence, "…", took, 1) + ".",
			})
		}
		if s.Cancel != "" && s.Cancel != "crash" && s.Phase == "" {
			why := describeCancel(s.Row)
			r.add(Step{
				Kind: FailureStep, At: s.end(), From: s.Service, Tone: faint,
				Label: "stops: " + strings.TrimPrefix(why, "caller's "), Sentence: subject(s.Service) + " gives the request up: " + why + ".",
			})
		}
	}
	switch s.Name {
	case "backoff":
		wait(notableWait, "waits …", "waits … before it tries again")
	case string(phase.PoolWait):
		wait(notableWait, "pool wait …", "waits … for a free connection")
	case string(phase.Connect):
		wait(notableWait, "connecting …", "spends … trying to connect")
	case string(phase.BodyRead):
		wait(notableWait, "reads body …", "spends … reading the body")
	case tracing.Delay:
		wait(notableWork, "delayed …", "is delayed for …")
	case tracing.Queue:
		wait(notableWork, "queued …", "keeps the request in its queue for …")
	case tracing.AwaitKey:
		wait(0, "awaits key …", "waits … for another request with the same key")
	case tracing.Work:
		wait(notableWork, "works …", "works for …")
	case tracing.RecoverOrder:
		wait(0, "later: recovery", "later takes up the order that is not known to be paid")
	}
}

// readStore makes one step of the commits that share a transaction.
func (r *stepReader) readStore(s *span) {
	key := cmp.Or(r.keyName(s.Attributes[tracing.Key], s.Service), "key")
	_, noun, _ := strings.Cut(s.Name, " ")
	row := noun
	if effects := slices.Concat(s.Orders, s.Charges); len(effects) > 0 {
		row = effects[0].ID
	}
	for i, event := range s.Events {
		step := Step{Kind: CommitStep, At: s.Offset + event.After, From: s.Service, Tone: strong}
		together := func(other int) bool {
			return other >= 0 && other < len(s.Events) && s.Events[other].After == event.After && s.Events[other].Name != tracing.KeyLookup
		}
		switch {
		case foundKey(event):
			step.Kind, step.Label, step.Sentence = LookupStep, key+"? found", "looks for "+key+", and finds it"
		case event.Name == tracing.KeyLookup:
			step.Kind, step.Tone, step.Label, step.Sentence = LookupStep, plain, key+"? not found", "looks for "+key+", and does not find it"
		case event.Name == tracing.KeyCommit && !together(i-1):
			step.Label, step.Sentence = "commit "+key, "commits "+key+" in a transaction of its own"
		case event.Name != tracing.OrderCommit && event.Name != tracing.ChargeCommit:
			continue
		case together(i + 1):
			step.Label, step.Sentence = "commit "+row+" + "+key, "commits "+noun+" "+row+" and "+key+" together"
		default:
			step.Label, step.Sentence = "commit "+row, "commits "+noun+" "+row+" with no key"
		}
		step.Sentence = subject(s.Service) + " " + step.Sentence + "."
		r.add(step)
	}
	if s.Name == tracing.ReplayOrder && !slices.ContainsFunc(s.Events, foundKey) {
		r.add(Step{
			Kind: LookupStep, At: s.end(), From: s.Service, Tone: strong,
			Label: "reference? found", Sentence: subject(s.Service) + " finds " + row + " by the purchase's own reference.",
		})
	}
}

func foundKey(e traces.Event) bool {
	return e.Name == tracing.KeyLookup && e.Attributes[tracing.Found] == "true"
}
