package scenario

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario/suggest"
	"github.com/retrylab/retrylab/internal/server/loopback"
)

func (v value) boolean() bool {
	text := strings.ToLower(v.text)
	if text != "true" && text != "false" {
		v.refuseAsNot("true or false", "true")
	}
	return text == "true"
}

func (v value) whole(least, most int, example string) int {
	n, err := strconv.Atoi(v.text)
	if err != nil || n < least || n > most {
		v.refuseAsNot(fmt.Sprintf("a whole number from %d to %d", least, most), example)
	}
	return n
}

func (v value) wholeOrUnlimited(least, most int, example string) lane.Count {
	if v.word = "unlimited"; v.text == v.word {
		return lane.Unlimited
	}
	return lane.Count(v.whole(least, most, example))
}

func (v value) number(least, most float64, example string) float64 {
	n, err := strconv.ParseFloat(v.text, 64)
	if err != nil || math.IsNaN(n) || n < least || n > most {
		v.refuseAsNot(fmt.Sprintf("a number from %g to %g", least, most), example)
	}
	return n
}

func (v value) duration(least time.Duration, example string) time.Duration {
	d, err := time.ParseDuration(v.text)
	if err != nil {
		v.refuseAsNot("a duration with a unit (ms, s, m or h)", example)
	} else if d < least || d > MaxRound {
		v.refuseAsNot(fmt.Sprintf("a duration from %s to %gh", least, MaxRound.Hours()), example)
	}
	return d
}

func (v value) durationOrNone(least time.Duration, example string) time.Duration {
	if v.word = "none"; v.text == v.word {
		return 0
	}
	return v.duration(least, example)
}

func (v value) name(most int) string {
	if v.text == "" || len(v.text) > most || notInName.MatchString(v.text) {
		v.refuseAsNot(fmt.Sprintf("a name of 1 to %d lower-case letters, digits and hyphens", most), "same-key")
	}
	return v.text
}

// plainText refuses the control characters that YAML's escapes can spell, since text goes to terminals.
func (v value) plainText() string {
	if v.isMap() || v.isList() {
		v.refuse(v.describe()+" is not text", "Put the text in 'single quotes'.")
	}
	if strings.ContainsFunc(v.text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		v.refuse("the text holds a control character", "Remove it.")
	}
	return v.text
}

// oneLine reads text of at most so many characters, and joins its lines.
func (v value) oneLine(most int) string {
	if v.text = strings.Join(strings.Fields(v.text), " "); utf8.RuneCountInString(v.text) > most {
		v.refuse(fmt.Sprintf("longer than %d characters", most), "Move the rest to the story.")
	}
	return v.plainText()
}

func oneOf[T ~string](v value, words ...T) T {
	if !slices.Contains(words, T(v.text)) {
		names := make([]string, len(words))
		for i, word := range words {
			names[i] = string(word)
		}
		v.refuse(v.describe()+" is not a known value", suggest.OneOf(v.text, names))
	}
	return T(v.text)
}

// optional reads a block that is off until it is given, starts from fresh, and is cleared by none.
func optional[T any](v value, inherited *T, fresh T) *T {
	if v.text == "none" {
		return nil
	}
	if !v.isMap() {
		v.refuse(v.describe()+" is neither a map nor none", fmt.Sprintf("Write `%[1]s: {}` for the defaults, or `%[1]s: none`.", v.lastKey()))
	}
	block := cmp.Or(inherited, &fresh)
	decode(v, block)
	return block
}

func readHedge(v value, inherited *lane.Hedge) *lane.Hedge {
	if !v.isMap() && v.text != "none" {
		v.refuseAsNot("a map or none", "{after: 300ms}")
	}
	hedge := optional(v, inherited, lane.Hedge{})
	if hedge != nil && hedge.After == 0 {
		v.require("after", "300ms")
	}
	return hedge
}

func readSeed(v value) uint64 {
	seed, err := strconv.ParseUint(v.text, 10, 64)
	if err != nil {
		v.refuseAsNot("a whole number from 0 to 2^64 - 1", "1")
	}
	return seed
}

func readRefill(v value) float64 {
	n := v.number(0, 100, "0.1")
	if math.Round(n*1000)/1000 != n {
		v.refuseAsNot("a multiple of 0.001", "0.125")
	}
	return n
}

func readRetryOn(v value) (failures lane.RetryOn) {
	const example = "[unsent, timeout, 503]"
	items := []value{v}
	if v.isList() {
		items = v.list(example)
	}
	if len(items) == 0 {
		v.refuse("the list is empty", "Name a failure, or write `attempts: 1` for no retries.")
	}
	for _, item := range items {
		status, notNumber := strconv.Atoi(item.text)
		failure := lane.Failure(strconv.Itoa(status))
		if notNumber != nil {
			failure = oneOf(item, lane.Transient, lane.Everything, lane.Unsent, lane.TimedOut, lane.WasReset)
		} else if status < 400 || status > 599 {
			item.refuseAsNot("a status from 400 to 599", example)
		}
		if !slices.Contains(failures, failure) {
			failures = append(failures, failure)
		}
	}
	return failures
}

func readVia(v value) string {
	if v.text == "none" {
		return ""
	}
	// Comparing with the URL built again from its host rules out a user, a path, a query and a fragment.
	via := strings.TrimSuffix(v.text, "/")
	if u, err := url.Parse(v.text); err != nil || via != "http://"+u.Host || !loopback.Is(u.Hostname()) || !validPort(u.Port()) {
		v.refuseAsNot("a plain http URL on loopback, without a path", "http://127.0.0.1:8080")
	}
	return via
}

// validPort accepts none, which means 80.
func validPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return text == "" || (err == nil && port > 0)
}
