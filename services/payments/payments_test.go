package payments_test

import (
	"net/http"
	"testing"

	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/server/servertest"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/services/payments"
	"github.com/retrylab/retrylab/services/payments/sqlite"
)

func TestAKeyChargesOnceAndAReleaseRemovesTheRoundsCharges(t *testing.T) {
	process := servertest.Process(t, "")
	db, err := sqlite.Open(t.Context(), process.Data.File("payments.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	c := servertest.Serve(t, process, payments.New(process, db))
	charges := func() []shop.Charge {
		return servertest.Decode[shop.ChargePage](t, c.Want(http.StatusOK, shop.ListCharges, "")).Charges
	}
	const body = `{"order":"O7","amount_cents":1200}`

	c.Want(http.StatusBadRequest, shop.PlaceCharge, body)
	c.Want(http.StatusBadRequest, shop.PlaceCharge, "{", shop.HeaderKey, "k")
	first := c.Want(http.StatusCreated, shop.PlaceCharge, body, shop.HeaderKey, "k", shop.HeaderAttempt, "3/1.1.1")
	if repeat := c.Want(http.StatusOK, shop.PlaceCharge, body, shop.HeaderKey, "k"); !repeat.Replayed || string(repeat.Body) != string(first.Body) {
		t.Errorf("%s was repeated as %s", first.Body, repeat.Body)
	}
	c.Want(http.StatusConflict, shop.PlaceCharge, `{"order":"O7","amount_cents":1}`, shop.HeaderKey, "k")
	if all := charges(); len(all) != 1 || all[0].Intent != 3 || all[0].AmountCents != 1200 {
		t.Errorf("charges: %+v", all)
	}
	c.Auditor().Want(http.StatusOK, server.ReleaseRound, "")
	if all := charges(); len(all) != 0 {
		t.Errorf("after the release: %+v", all)
	}
}
