package shop

import (
	"strconv"
	"time"
)

// ChargeDraft is a charge as orders asks for it.
type ChargeDraft struct {
	Order       OrderID `json:"order"`
	AmountCents int64   `json:"amount_cents"`
}

// Charge is money taken for an order.
type Charge struct {
	ID ChargeID `json:"id"`
	ChargeDraft
	Intent    int       `json:"intent"`
	CreatedAt time.Time `json:"created_at"`
}

// ChargePage is one page of a tenant's charges, oldest first.
type ChargePage struct {
	Charges []Charge `json:"charges"`
	Next    ChargeID `json:"next,omitzero"`
}

// ChargeID is written C204.
type ChargeID int64

func (id ChargeID) String() string { return "C" + strconv.FormatInt(int64(id), 10) }

func (id ChargeID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

func (id *ChargeID) UnmarshalText(text []byte) error { return parseID((*int64)(id), "C", text) }
