package shop

import (
	"errors"

	"github.com/tidwall/gjson"
)

// ReadConfirmation takes the id and the contents from the answer to an order. A load generator
// does this for every intent, and it costs a third of decoding an Order.
func ReadConfirmation(body []byte) (id OrderID, d Draft, err error) {
	if len(body) > MaxBody || !gjson.ValidBytes(body) {
		return 0, d, errors.New("it is not JSON of an order's size")
	}
	gjson.ParseBytes(body).ForEach(func(name, value gjson.Result) bool {
		switch name.Str {
		case "id":
			id.set(value)
		case "tenant":
			d.Tenant = value.Str
		case "amount_cents":
			d.AmountCents = value.Int()
		case "synthetic":
			d.Synthetic = value.Bool()
		case "book":
			d.Book = value.Str
		case "quantity":
			d.Quantity = value.Int()
		case "reference":
			d.Reference = value.Str
		}
		return true
	})
	if id == 0 {
		return 0, d, errors.New("it has no id")
	}
	return id, d, nil
}
