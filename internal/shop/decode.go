package shop

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	// MaxBody is the size of the largest request body.
	MaxBody = 64 << 10

	maxWhole    = 10_000_000_000
	wantWhole   = "a whole number from 1 to 10000000000"
	wantOrderID = `an order id, such as "O204"`
)

// DecodeDraft reads the body of POST /orders for the given tenant.
func DecodeDraft(body []byte, tenant string) (Draft, *Problem) {
	var in struct {
		AmountCents whole   `json:"amount_cents"`
		Book        string  `json:"book"`
		Quantity    whole   `json:"quantity"`
		Reference   string  `json:"reference"`
		Synthetic   bool    `json:"synthetic"`
		Tenant      *string `json:"tenant"`
	}
	problem := decode(body, &in, map[string]string{
		"amount_cents": wantWhole, "book": "a string", "quantity": wantWhole,
		"reference": `a string, such as "17"`, "synthetic": "true or false", "tenant": "a string",
	})
	switch {
	case problem != nil:
		return Draft{}, problem
	case in.AmountCents == 0:
		return Draft{}, InvalidOrder.Problem("amount_cents is required: " + wantWhole)
	case in.Tenant != nil && *in.Tenant != tenant:
		return Draft{}, WrongTenant.Problem("tenant must be the token's, " + strconv.Quote(tenant))
	}
	return Draft{
		Tenant: tenant, AmountCents: int64(in.AmountCents), Synthetic: in.Synthetic,
		Book: in.Book, Quantity: int64(cmp.Or(in.Quantity, 1)), Reference: in.Reference,
	}, nil
}

// DecodeCharge reads the body of POST /charges.
func DecodeCharge(body []byte) (ChargeDraft, *Problem) {
	var in struct {
		AmountCents whole    `json:"amount_cents"`
		Order       *OrderID `json:"order"`
	}
	switch problem := decode(body, &in, map[string]string{"amount_cents": wantWhole, "order": wantOrderID}); {
	case problem != nil:
		return ChargeDraft{}, problem
	case in.AmountCents == 0:
		return ChargeDraft{}, InvalidOrder.Problem("amount_cents is required: " + wantWhole)
	case in.Order == nil:
		return ChargeDraft{}, InvalidOrder.Problem("order is required: " + wantOrderID)
	}
	return ChargeDraft{Order: *in.Order, AmountCents: int64(in.AmountCents)}, nil
}

// whole is a number from 1 to maxWhole, or 0 if it was absent or null.
type whole int64

// UnmarshalJSON takes 1200.0 and 1.2e3 as 1200, since many JSON writers have only one kind of number.
func (w *whole) UnmarshalJSON(text []byte) error {
	n, _ := strconv.ParseFloat(string(text), 64) // what is no number gives 0
	if string(text) != "null" && (n < 1 || n > maxWhole || n != math.Trunc(n)) {
		return strconv.ErrRange
	}
	*w = whole(n)
	return nil
}

// decode reads a JSON object strictly. wants says what each field must be, for the messages.
func decode[T any](body []byte, into *T, wants map[string]string) *Problem {
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	if !utf8.Valid(body) {
		return BadJSON.Problem("the body is not UTF-8 text")
	}
	loneSurrogates := jsontext.AllowInvalidUTF8(true) // such as "\ud83d", from a string that JavaScript cut
	var value jsontext.Value
	if err, bad := errors.AsType[*jsontext.SyntacticError](json.Unmarshal(body, &value, loneSurrogates, jsontext.AllowDuplicateNames(true))); bad {
		return BadJSON.Problem(fmt.Sprintf("the body is not JSON: %v, after %d bytes", err.Err, err.ByteOffset))
	}
	if value.Kind() != '{' {
		return BadJSON.Problem(`the body must be a JSON object, such as {"amount_cents":1200}`)
	}
	err := json.Unmarshal(value, into, loneSurrogates, json.RejectUnknownMembers(true))
	if repeated, ok := errors.AsType[*jsontext.SyntacticError](err); ok { // the only error of syntax that is left
		return InvalidOrder.Problem(fmt.Sprintf("%.64s is given twice", repeated.JSONPointer.LastToken()))
	}
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return nil
	}
	name := wrong.JSONPointer.LastToken()
	if want, known := wants[name]; known {
		return InvalidOrder.Problem(name + " must be " + want)
	}
	return InvalidOrder.Problem(fmt.Sprintf("unknown field %.64q; the fields are %s", name, strings.Join(slices.Sorted(maps.Keys(wants)), ", ")))
}
