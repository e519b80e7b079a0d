package shop

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	// MaxBody is the size of the largest request body.
	MaxBody = 64 << 10

	maxWhole  = 10_000_000_000
	wantWhole = "a whole number from 1 to 10000000000"
)

// DecodeDraft reads the body of POST /orders for the given tenant.
func DecodeDraft(body []byte, tenant string) (Draft, *Problem) {
	draft := Draft{Tenant: tenant, Quantity: 1}
	problem := decodeObject(body, []field{
		{name: "amount_cents", into: (*whole)(&draft.AmountCents), want: wantWhole, required: true},
		{name: "book", into: (*text)(&draft.Book), want: "a string"},
		{name: "quantity", into: (*whole)(&draft.Quantity), want: wantWhole},
		{name: "reference", into: (*text)(&draft.Reference), want: `a string, such as "17"`},
		{name: "synthetic", into: (*flag)(&draft.Synthetic), want: "true or false"},
		{name: "tenant", into: (*text)(&draft.Tenant), want: "a string"},
	})
	if problem == nil && draft.Tenant != tenant {
		problem = WrongTenant.Problem("tenant must be the token's, " + strconv.Quote(tenant))
	}
	return draft, problem
}

// DecodeCharge reads the body of POST /charges.
func DecodeCharge(body []byte) (ChargeDraft, *Problem) {
	var draft ChargeDraft
	problem := decodeObject(body, []field{
		{name: "amount_cents", into: (*whole)(&draft.AmountCents), want: wantWhole, required: true},
		{name: "order", into: &draft.Order, want: `an order id, such as "O204"`, required: true},
	})
	return draft, problem
}

type field struct {
	name, want string
	into       interface{ set(gjson.Result) (ok bool) }
	required   bool
	// A member that is null is seen, but not given.
	seen, given bool
}

type (
	whole int64
	text  string
	flag  bool
)

// set takes 1200.0 and 1.2e3 as 1200, since many JSON writers have only one kind of number.
func (w *whole) set(value gjson.Result) bool {
	n, err := strconv.ParseFloat(value.Raw, 64)
	*w = whole(n)
	return err == nil && n >= 1 && n <= maxWhole && n == math.Trunc(n)
}

func (t *text) set(value gjson.Result) bool {
	*t = text(value.Str)
	return value.Type == gjson.String
}

func (f *flag) set(value gjson.Result) bool {
	*f = value.Type == gjson.True
	return value.IsBool()
}

func (id *OrderID) set(value gjson.Result) bool { return id.UnmarshalText([]byte(value.Str)) == nil }

// decodeObject walks the members itself: json.Unmarshal would match names in any case and let a
// repeated member overwrite the first, and either would change an order without a word.
func decodeObject(body []byte, fields []field) (problem *Problem) {
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	if !utf8.Valid(body) {
		return BadJSON.Problem("the body is not UTF-8 text")
	}
	if !json.Valid(body) {
		return BadJSON.Problem("the body is not JSON: " + json.Unmarshal(body, new(json.RawMessage)).Error())
	}
	object := gjson.ParseBytes(body)
	if !object.IsObject() {
		return BadJSON.Problem(`the body must be a JSON object, such as {"amount_cents":1200}`)
	}
	object.ForEach(func(name, value gjson.Result) bool {
		problem = decodeMember(fields, name.Str, value)
		return problem == nil
	})
	for _, f := range fields {
		if problem == nil && f.required && !f.given {
			return InvalidOrder.Problem(f.name + " is required: " + f.want)
		}
	}
	return problem
}

func decodeMember(fields []field, name string, value gjson.Result) *Problem {
	i := slices.IndexFunc(fields, func(f field) bool { return f.name == name })
	if i < 0 {
		var names []string
		for _, f := range fields {
			names = append(names, f.name)
		}
		return InvalidOrder.Problem(fmt.Sprintf("unknown field %.64q; the fields are %s", name, strings.Join(names, ", ")))
	}
	f := &fields[i]
	if f.seen {
		return InvalidOrder.Problem(name + " is given twice")
	}
	f.seen, f.given = true, value.Type != gjson.Null
	if f.given && !f.into.set(value) {
		return InvalidOrder.Problem(name + " must be " + f.want)
	}
	return nil
}
