package scenario

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario/suggest"
	"github.com/retrylab/retrylab/internal/server/loopback"
)

func readSwitch(v value, into reflect.Value) error {
	text := strings.ToLower(v.Text)
	if text != "true" && text != "false" {
		return v.isNot("true or false", "true")
	}
	into.SetBool(text == "true")
	return nil
}

func whole(least, most int64, example string) reader {
	return func(v value, into reflect.Value) error {
		n, err := strconv.ParseInt(v.Text, 10, 64)
		if err != nil || n < least || n > most {
			return v.isNot(fmt.Sprintf("a whole number from %d to %d", least, most), example)
		}
		into.SetInt(n)
		return nil
	}
}

func number(least, most float64, example string) reader {
	return func(v value, into reflect.Value) error {
		n, err := strconv.ParseFloat(v.Text, 64)
		if err != nil || math.IsNaN(n) || n < least || n > most {
			return v.isNot(fmt.Sprintf("a number from %g to %g", least, most), example)
		}
		into.SetFloat(n)
		return nil
	}
}

func duration(least time.Duration, example string) reader {
	return func(v value, into reflect.Value) error {
		d, err := time.ParseDuration(v.Text)
		if err != nil {
			return v.isNot("a duration with a unit (ms, s, m or h)", example)
		}
		if d < least || d > MaxRound {
			return v.isNot(fmt.Sprintf("a duration from %s to %gh", least, MaxRound.Hours()), example)
		}
		into.SetInt(int64(d))
		return nil
	}
}

func oneOf[T ~string](words ...T) reader {
	return func(v value, into reflect.Value) error {
		if slices.Contains(words, T(v.Text)) {
			into.SetString(v.Text)
			return nil
		}
		names := make([]string, len(words))
		for i, word := range words {
			names[i] = string(word)
		}
		return v.refuse(v.describe()+" is not a known value", suggest.OneOf(v.Text, names))
	}
}

// orWord lets a word, such as none, stand for a number that read would refuse.
func orWord(word string, meaning int64, read reader) reader {
	return func(v value, into reflect.Value) error {
		if v.Text == word {
			into.SetInt(meaning)
			return nil
		}
		err := read(v, into)
		if e, ok := errors.AsType[*Error](err); ok {
			e.Remedy = fmt.Sprintf("%s or `%s: %s`.", strings.TrimSuffix(e.Remedy, "."), v.name(), word)
		}
		return err
	}
}

func thousandths(read reader) reader {
	return func(v value, into reflect.Value) error {
		err := read(v, into)
		if n := into.Float(); err == nil && math.Round(n*1000)/1000 != n {
			return v.isNot("a multiple of 0.001", "0.125")
		}
		return err
	}
}

func wholeSeconds(read reader) reader {
	return func(v value, into reflect.Value) error {
		err := read(v, into)
		if err == nil && time.Duration(into.Int())%time.Second != 0 {
			return v.isNot("a whole number of seconds, as the header must be", "2s")
		}
		return err
	}
}

// optional reads a block that is off until it is given, starts from fresh, and is cleared by none.
func optional[T any](fresh T) reader {
	return func(v value, into reflect.Value) error {
		switch {
		case v.Text == "none":
			into.SetZero()
			return nil
		case !v.isMap():
			return v.refuse(v.describe()+" is neither a map nor none",
				fmt.Sprintf("Write `%[1]s: {}` for the defaults, or `%[1]s: none`.", v.name()))
		case into.IsNil():
			into.Set(reflect.ValueOf(new(fresh)))
		}
		return readFields(v, into.Elem(), nil)
	}
}

func readHedge(v value, into reflect.Value) error {
	if !v.isMap() && v.Text != "none" {
		return v.isNot("a map or none", "{after: 300ms}")
	}
	if err := optional(lane.Hedge{})(v, into); err != nil || into.IsNil() || !into.Elem().IsZero() {
		return err
	}
	return v.require("after", "300ms")
}

func readRetryOn(v value, into reflect.Value) error {
	const example = "[unsent, timeout, 503]"
	items := []value{v}
	if v.isList() {
		items, _ = v.list(example)
	}
	if len(items) == 0 {
		return v.refuse("the list is empty", "Name a failure, or write `attempts: 1` for no retries.")
	}
	var failures lane.RetryOn
	for _, item := range items {
		var failure lane.Failure
		if status, err := strconv.Atoi(item.Text); err == nil {
			if status < 400 || status > 599 {
				return item.isNot("a status from 400 to 599", example)
			}
			failure = lane.Failure(strconv.Itoa(status))
		} else {
			read := oneOf(lane.Transient, lane.Everything, lane.Unsent, lane.TimedOut, lane.WasReset)
			if err := read(item, reflect.ValueOf(&failure).Elem()); err != nil {
				return err
			}
		}
		if !slices.Contains(failures, failure) {
			failures = append(failures, failure)
		}
	}
	into.Set(reflect.ValueOf(failures))
	return nil
}

func readVia(v value, into reflect.Value) error {
	if v.Text == "none" {
		into.SetZero()
		return nil
	}
	// Comparing with the URL built again from its host rules out a user, a path, a query and a fragment.
	u, err := url.Parse(v.Text)
	if err != nil || strings.TrimSuffix(v.Text, "/") != "http://"+u.Host || !loopback.Is(u.Hostname()) || !validPort(u.Port()) {
		return v.isNot("a plain http URL on loopback, without a path", "http://127.0.0.1:8080")
	}
	into.SetString("http://" + u.Host)
	return nil
}

// validPort accepts none, which means 80.
func validPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return text == "" || (err == nil && port > 0)
}
