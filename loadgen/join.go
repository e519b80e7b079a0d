package loadgen

import (
	"context"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
)

// joinLedger reads the lane's orders and charges through the API and gives each to its intent.
// It returns the ids of the orders by intent, for the intents that were traced or are a guest's.
func (l *laneRound) joinLedger(ctx context.Context, lane *report.Lane) (map[int][]string, error) {
	l.joinUnfinished(lane)
	if l.settings.Orders.Payment == nil {
		return l.joinOrders(ctx, lane, nil)
	}
	charges, err := l.countCharges(ctx, lane)
	if err != nil {
		return nil, err
	}
	return l.joinOrders(ctx, lane, charges)
}

// joinUnfinished counts a request that was cut off at several services once, at the last of them.
func (l *laneRound) joinUnfinished(lane *report.Lane) {
	passedOn := map[string]bool{}
	for _, counts := range l.sealed {
		for path := range counts.Unfinished {
			for i, c := range path {
				if c == '.' {
					passedOn[path[:i]] = true
				}
			}
		}
	}
	for _, counts := range l.sealed {
		for path, requests := range counts.Unfinished {
			if !passedOn[path] {
				lane.Unfinished += requests
			}
			parsed, _ := shop.ParsePath(path) // a request that named no attempt has no intent
			if intent := l.intent(parsed.Intent); intent != nil {
				intent.Unfinished = true
			}
		}
	}
}

// countIfNoOrder counts an intent that has no order.
func countIfNoOrder(lane *report.Lane, intent *Intent) {
	switch {
	case intent.Undecided():
		lane.Undecided++
	case intent.Orders == 0:
		lane.Missing++
	}
}

// joinOrders gives a charge to the intent that placed its order, though an intent that was
// answered with a replay may have caused it. charges is nil in a lane that takes no payments.
func (l *laneRound) joinOrders(ctx context.Context, lane *report.Lane, charges map[shop.OrderID]int) (map[int][]string, error) {
	ids := map[int][]string{}
	var rows shop.Ledger
	unexpected, misinformed := 0, l.misinformed()
	err := eachRow(ctx, l, shop.Orders, shop.ListOrders, func(order shop.Order) {
		rows.Orders++
		rows.TotalCents += order.AmountCents
		intent := l.intent(order.Intent)
		if intent == nil || !l.askedFor(intent, order.Draft) {
			unexpected++
			return
		}
		for _, other := range misinformed[order.ID] {
			if other != intent {
				other.OrderOf = intent.Number
			}
		}
		intent.Orders++
		intent.inLedger = intent.inLedger || (order.ID == intent.ConfirmedID && !intent.wrongContents)
		if order.Status == shop.Pending {
			intent.Pending = true
			lane.Pending++
		}
		if intent.Charges += charges[order.ID]; charges != nil && charges[order.ID] == 0 {
			intent.Unpaid++
			lane.Unpaid++
		}
		if intent.span != nil || l.guest() {
			ids[intent.Number] = append(ids[intent.Number], order.ID.String())
		}
	})
	if err != nil {
		return nil, err
	}
	ledger, err := fetch[shop.Ledger](ctx, l.auditor, request{service: shop.Orders, route: shop.GetLedger, token: l.auditorToken, timeout: readTimeout})
	if err != nil {
		return nil, err
	}
	lane.Orders = ledger.Orders
	if l.sealed == nil { // an order may have come between the two reads
		lane.Orders = rows.Orders
	} else if ledger != rows {
		l.spoil("/ledger says %d orders and %d cents, but the rows are %d orders and %d cents", ledger.Orders, ledger.TotalCents, rows.Orders, rows.TotalCents)
	}
	l.checkUnexpected(unexpected, "orders")
	return ids, nil
}

// misinformed has the intents that were told of an order which they had not asked for, by its id.
func (l *laneRound) misinformed() map[shop.OrderID][]*Intent {
	byID := map[shop.OrderID][]*Intent{}
	for i := range l.intents {
		if intent := &l.intents[i]; intent.wrongContents {
			byID[intent.ConfirmedID] = append(byID[intent.ConfirmedID], intent)
		}
	}
	return byID
}

// countCharges counts the charges of each order.
func (l *laneRound) countCharges(ctx context.Context, lane *report.Lane) (map[shop.OrderID]int, error) {
	charges := map[shop.OrderID]int{}
	unexpected := 0
	err := eachRow(ctx, l, shop.Payments, shop.ListCharges, func(charge shop.Charge) {
		lane.Charges++
		charges[charge.Order]++
		if intent := l.intent(charge.Intent); intent == nil || (!l.guest() && charge.AmountCents != l.draftOf(intent).AmountCents) {
			unexpected++
		}
	})
	l.checkUnexpected(unexpected, "charges")
	return charges, err
}

// guest reports a lane whose orders may have any contents.
func (l *laneRound) guest() bool { return l.claims.Guest != nil }

// checkUnexpected reports rows that no intent asked for. A guest's are left to
// warnOfGuest, which knows their attempts.
func (l *laneRound) checkUnexpected(count int, what string) {
	switch {
	case count == 0 || l.guest():
	case l.settings.Client.Via == "":
		l.spoil("no intent asked for %d of the %s", count, what)
	default:
		l.proxyBroken = true
		l.warn("no intent asked for %d of the %s; a proxy must pass on the body and %s unchanged", count, what, shop.HeaderAttempt)
	}
}

func (l *laneRound) intent(number int) *Intent {
	if number < 1 || number > len(l.intents) {
		return nil
	}
	return &l.intents[number-1]
}

func (l *laneRound) draftOf(intent *Intent) shop.Draft {
	asked := draft(l.scenario.Load, l.scenario.Seed, arrival{number: intent.Number, purchase: intent.purchase})
	asked.Tenant = l.claims.Tenant
	return asked
}

// askedFor reports whether one of an intent's attempts had these contents.
func (l *laneRound) askedFor(intent *Intent, stored shop.Draft) bool {
	if l.guest() {
		return true
	}
	asked := l.draftOf(intent)
	if l.settings.Client.ChangeOnRetry {
		asked.Quantity = stored.Quantity
	}
	return stored == asked
}
