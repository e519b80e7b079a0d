package storetest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/services/orders"
)

func replaysARepeat(s *subject) error {
	p := Placement(tenant, "key")
	return s.answers(p, shop.Replayed, s.place(p, shop.Created))
}

func refusesAChangedOrder(s *subject) error {
	first := s.place(Placement(tenant, "key"), shop.Created)
	for _, change := range []func(*shop.Draft){
		func(d *shop.Draft) { d.AmountCents++ },
		func(d *shop.Draft) { d.Quantity++ },
		func(d *shop.Draft) { d.Synthetic = !d.Synthetic },
		func(d *shop.Draft) { d.Book += "\x00" },
		func(d *shop.Draft) { d.Reference = "17" },
	} {
		changed := Placement(tenant, "key")
		change(&changed.Draft)
		if err := s.answers(changed, shop.Refused, first); err != nil {
			return err
		}
	}
	return s.answers(Placement(tenant, "key"), shop.Replayed, first)
}

func renewsAnExpiredKey(s *subject) error {
	p := Placement(tenant, "key")
	p.KeyTTL = time.Millisecond
	s.place(p, shop.Created)
	time.Sleep(2 * p.KeyTTL)
	p.KeyTTL, p.Draft.Quantity = time.Hour, 2
	return s.answers(p, shop.Replayed, s.place(p, shop.Created))
}

// makesOneOrderOfOverlap holds every request in its work until all have got that far.
func makesOneOrderOfOverlap(s *subject) error {
	const requests = 50
	var (
		working, placing sync.WaitGroup
		placed           [requests]orders.Placed
		errs             [requests]error
	)
	working.Add(requests)
	p := Placement(tenant, "key")
	p.Work = func(context.Context) error {
		working.Done()
		working.Wait()
		return nil
	}
	for i := range requests {
		placing.Go(func() { placed[i], errs[i] = s.store.Place(s.Context(), p) })
	}
	placing.Wait()
	Must(s, errors.Join(errs[:]...))
	if err := s.holds(1); err != nil {
		return err
	}
	outcomes := map[shop.Outcome]int{}
	for _, one := range placed {
		if one.Order == placed[0].Order {
			outcomes[one.Outcome]++
		}
	}
	if outcomes[shop.Created] != 1 || outcomes[shop.Replayed] != requests-1 {
		return fmt.Errorf("the answers that name one order are %v", outcomes)
	}
	return nil
}

func keepsTenantsApart(s *subject) error {
	ours := s.place(Placement(tenant, "key"), shop.Created)
	theirs := s.place(Placement("other", "key"), shop.Created)
	for reader, id := range map[string]shop.OrderID{"other": ours.Order.ID, tenant: theirs.Order.ID} {
		_, getErr := s.db.Get(s.Context(), reader, id)
		_, originErr := s.db.Origin(s.Context(), reader, id)
		for _, err := range []error{getErr, originErr, s.db.MarkPaid(s.Context(), reader, id)} {
			if !errors.Is(err, orders.ErrNotFound) {
				return fmt.Errorf("%s reached the other tenant's %s: %w", reader, id, err)
			}
		}
	}
	return s.holds(1)
}

func referenced(key, reference string) orders.Placement {
	p := Placement(tenant, key)
	p.Draft.Reference, p.UniqueReference = reference, true
	return p
}

func replaysAKnownReference(s *subject) error {
	first := s.place(referenced("a", "17"), shop.Created)
	unasked, elsewhere := referenced("b", "17"), referenced("c", "17")
	unasked.UniqueReference, elsewhere.Draft.Tenant = false, "other"
	for _, p := range []orders.Placement{unasked, elsewhere, referenced("d", ""), referenced("e", ""), referenced("f", "18")} {
		s.place(p, shop.Created)
	}
	return s.answers(referenced("g", "17"), shop.Replayed, first)
}

func keyOutranksReference(s *subject) error {
	first := s.place(referenced("a", "17"), shop.Created)
	s.place(referenced("b", "18"), shop.Created)
	if err := s.answers(referenced("a", "19"), shop.Refused, first); err != nil {
		return err
	}
	return s.answers(referenced("a", "18"), shop.Refused, first)
}
