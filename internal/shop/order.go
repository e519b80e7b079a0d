// Package shop holds what the services and their callers agree on: orders, charges, headers,
// problem codes, and what each answer says about the effect of a request.
package shop

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Draft is an order as its caller asks for it. Two bodies are the same if their drafts are equal.
type Draft struct {
	Tenant      string `json:"tenant,omitempty"`
	AmountCents int64  `json:"amount_cents"`
	Synthetic   bool   `json:"synthetic"`
	Book        string `json:"book"`
	Quantity    int64  `json:"quantity"`
	Reference   string `json:"reference"`
}

// Order is a stored draft.
type Order struct {
	ID OrderID `json:"id"`
	Draft
	Intent    int       `json:"intent"` // 0 if the request named none
	Status    Status    `json:"status"`
	CreatedAt time.Time `json:"created_at"`
}

// Status says how far an order's payment has come.
type Status string

const (
	Placed  Status = "placed" // needs no payment
	Pending Status = "pending"
	Paid    Status = "paid"
)

// OrderPage is one page of a tenant's orders, oldest first.
type OrderPage struct {
	Orders []Order `json:"orders"`
	Next   OrderID `json:"next,omitzero"` // the `after` of the next page
}

// Ledger is the running total kept in each order's transaction.
type Ledger struct {
	Orders     int   `json:"orders"`
	TotalCents int64 `json:"total_cents"`
}

// Outcome says whether a request had an effect or repeated an earlier one.
type Outcome string

const (
	Created  Outcome = "created"
	Replayed Outcome = "replayed"
	Refused  Outcome = "refused"
)

// OrderID is written O204. Ids start at 1 and are never reused.
type OrderID int64

func (id OrderID) String() string { return "O" + strconv.FormatInt(int64(id), 10) }

func (id OrderID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

func (id *OrderID) UnmarshalText(text []byte) error { return parseID((*int64)(id), "O", text) }

func parseID(id *int64, prefix string, text []byte) error {
	digits, prefixed := strings.CutPrefix(string(text), prefix)
	n, err := strconv.ParseUint(digits, 10, 63)
	if !prefixed || err != nil {
		return fmt.Errorf("%.40q is not an id such as %s204", text, prefix)
	}
	*id = int64(n)
	return nil
}
