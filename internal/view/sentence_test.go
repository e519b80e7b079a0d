package view

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
)

func TestSentenceSaysWhatTheFiguresMean(t *testing.T) {
	for want, set := range map[string]func(*report.Lane){
		"No customer tried to order.":                          func(l *report.Lane) { l.Intents = 0 },
		"All 100 customers have exactly one order and know it": func(l *report.Lane) { l.Matrix.Confirmed.One = 100 },
		"The customer has exactly one order and knows it.":     func(l *report.Lane) { l.Intents, l.Matrix.Confirmed.One = 1, 1 },
		"1 of 100 customers has exactly one order and knows it; 99 customers have no order and know it.": func(l *report.Lane) {
			l.Matrix.Confirmed.One, l.Matrix.Failed.None = 1, 99
		},
		"31 customers were told nothing, yet have an order.":   func(l *report.Lane) { l.Matrix.Unknown = report.Held{One: 30, Several: 1} },
		"1 customer was told that it failed, yet has an order": func(l *report.Lane) { l.Matrix.Failed.One = 1 },
		"2 customers were left in doubt and have no order":     func(l *report.Lane) { l.Matrix.Unknown.None = 2 },
		"1,200 orders are duplicates":                          func(l *report.Lane) { l.Duplicates = 1200 },
		"yet have none; 3 requests got an earlier order back":  func(l *report.Lane) { l.Lost, l.Replayed = 3, 3 },
		"1 charge took money":                                  func(l *report.Lane) { l.DoubleCharges = 1 },
		"4 orders are still waiting for their payment":         func(l *report.Lane) { l.Pending = 4 },
		"1 repeat replayed an order":                           func(l *report.Lane) { l.Replayed = 1 },
		"the payment service took 27 calls per customer": func(l *report.Lane) {
			l.Arrivals = report.ByService{Gateway: 300, Orders: 900, Payments: 2700}
		},
		"the order service spent 12.0 s on work whose caller had left": func(l *report.Lane) { l.WastedMs.Orders = 12_000 },
		"the client timed out once, while connecting":                  func(l *report.Lane) { l.Timeouts.Client.Connect = 1 },
		"the gateway timed out 5 times, mostly reading the body": func(l *report.Lane) {
			l.Timeouts.Gateway = report.ByPhase{Server: 2, BodyRead: 3}
		},
		"2 requests were refused for changing the order":    func(l *report.Lane) { l.Answers.KeyReused = 2 },
		"the open breaker turned 9 customers away":          func(l *report.Lane) { l.Stops = report.Stops{Budget: 2, Breaker: 9} },
		"3 customers were left in doubt, yet have an order": func(l *report.Lane) { l.Matrix.Unknown.One, l.Answers.Doubtful = 3, 3 },
		"the gateway got 18 requests more than":             func(l *report.Lane) { l.Attempts, l.Arrivals.Gateway = 100, 118 },
		"made 21 lookups by reference":                      func(l *report.Lane) { l.Lookups = 21 },
		"recovery got every order paid, in 75 calls":        func(l *report.Lane) { l.RecoveryCalls = 75 },
		"payment; recovery made 75 calls":                   func(l *report.Lane) { l.RecoveryCalls, l.Pending = 75, 2 },
		"1 request was refused at once":                     func(l *report.Lane) { l.Shed = 1 },
		"unread, the client opened 80 connections":          func(l *report.Lane) { l.Connections.Client = 80 },
		"the median wait was 4.30 s.":                       func(l *report.Lane) { l.LatencyMs.P50 = 4300 },
		"The lane stayed down after the fault had ended; ":  func(l *report.Lane) { endOutage(l, 0) },
		"The lane was up again after the fault; ":           func(l *report.Lane) { endOutage(l, 39) },
		"4 times, in several phases":                        func(l *report.Lane) { l.Timeouts.Client = report.ByPhase{Server: 2, PoolWait: 2} },
	} {
		l := report.Lane{Intents: 100}
		if set(&l); !strings.Contains(Sentence(l), want) {
			t.Errorf("got %q, want %q in it", Sentence(l), want)
		}
	}
}

// endOutage gives a lane a fault that ends after 1 s, and a second of load well after that.
func endOutage(l *report.Lane, confirmed int) {
	l.Settings.Faults = []lane.Fault{{Enabled: true, Until: lane.Limit(time.Second)}}
	l.Timeline = []report.Second{{Intents: 60, Confirmed: 20}, {Second: 3, Intents: 40, Confirmed: confirmed}}
}

func TestSentenceHidesNoHarmAndAgreesInNumber(t *testing.T) {
	disagreement := regexp.MustCompile(`\b1 (customers|orders|charges|repeats|requests|times)|\b[02-9] (customer|order|charge|repeat|request) `)
	rapid.Check(t, func(t *rapid.T) {
		l := drawLane(t, "lane", 3)
		sentence := Sentence(l)
		if disagreement.MatchString(sentence) || !strings.HasSuffix(sentence, ".") {
			t.Fatal(sentence)
		}
		for words, n := range map[string]int{
			"duplicate": l.Duplicates, "already paid": l.DoubleCharges, "was placed": l.Lost, "payment;": l.Pending,
			"in doubt, yet":  l.Matrix.Unknown.One + l.Matrix.Unknown.Several,
			"that it failed": l.Matrix.Failed.One + l.Matrix.Failed.Several,
		} {
			said := strings.ReplaceAll(strings.TrimSuffix(sentence, "."), "told nothing", "left in doubt") + ";"
			if strings.Contains(said, words) != (n > 0) {
				t.Fatalf("%q with %d for %q", sentence, n, words)
			}
		}
	})
}
