package orders_test

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/server/servertest"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/services/orders"
	"github.com/retrylab/retrylab/services/orders/sqlite"
)

const anOrder = `{"amount_cents":1200}`

func start(t *testing.T) servertest.Caller {
	t.Parallel()
	process := servertest.Process(t, "")
	db, err := sqlite.Open(t.Context(), process.Data.File("orders.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return servertest.Serve(t, process, orders.New(orders.Config{Process: process, Records: db, Stores: map[lane.Idempotency]orders.Store{lane.Atomic: db}}))
}

func ordinary(c servertest.Caller, tenant string) servertest.Caller {
	c.Claims = lane.Claims{Tenant: tenant, Expires: c.Claims.Expires}
	return c
}

func wantOrders(t *testing.T, c servertest.Caller, count int) {
	t.Helper()
	if ledger := servertest.Decode[shop.Ledger](t, c.Want(http.StatusOK, shop.GetLedger, "")); ledger.Orders != count {
		t.Errorf("the ledger has %d orders, not %d", ledger.Orders, count)
	}
}

func work(d time.Duration) lane.Latency { return lane.Latency{P50: lane.Duration(d)} }

// begin sends an order in the background. Its caller hangs up when ctx ends.
func begin(ctx context.Context, c servertest.Caller, key string) <-chan shop.Answer {
	answered := make(chan shop.Answer, 1)
	go func() {
		answer, _ := c.Try(ctx, shop.PlaceOrder, anOrder, shop.HeaderKey, key) // no answer has status 0
		answered <- answer
	}()
	return answered
}

func awaitGauge(c servertest.Caller, name string, value int) {
	c.Await(fmt.Sprintf(`retrylab_%s\{lane="test".*\} %d`, name, value))
}

func TestFiftyRequestsWithOneKeyMakeOneOrder(t *testing.T) {
	c := ordinary(start(t), "demo")
	answers := make([]shop.Answer, 50)
	var callers sync.WaitGroup
	for i := range answers {
		callers.Go(func() { answers[i] = <-begin(t.Context(), c, "k") })
	}
	callers.Wait()
	statuses := map[int]int{}
	for _, answer := range answers {
		statuses[answer.Status]++
		if string(answer.Body) != string(answers[0].Body) {
			t.Errorf("answers differ: %s and %s", answer.Body, answers[0].Body)
		}
	}
	if statuses[http.StatusCreated] != 1 || statuses[http.StatusOK] != 49 {
		t.Errorf("statuses: %v", statuses)
	}
	wantOrders(t, c, 1)
}

func TestARepeatTakesOverFromAnAbandonedRequest(t *testing.T) {
	c := start(t)
	c.Claims.Orders.Work, c.Claims.Orders.Deadline = work(2*time.Second), 0
	first, hangUp := context.WithCancel(t.Context())
	begin(first, c, "k")
	awaitGauge(c, "workers_busy", 1)
	repeat := begin(t.Context(), c, "k")
	awaitGauge(c, "workers_busy", 2) // a request takes its worker before it waits for the key
	hangUp()
	if answer := <-repeat; answer.Status != http.StatusCreated {
		t.Errorf("the repeat got %d %s", answer.Status, answer.Body)
	}
	wantOrders(t, c, 1)
}

func TestAFullQueueShedsAndTheLabCutsOffWhatIsQueued(t *testing.T) {
	c := start(t)
	settings := &c.Claims.Orders
	settings.Work, settings.Deadline, settings.Workers, settings.Queue, settings.OnCancel = work(2*time.Second), 0, 1, 1, lane.Finish
	begin(t.Context(), c, "at work")
	awaitGauge(c, "workers_busy", 1)
	begin(t.Context(), c, "queued")
	awaitGauge(c, "queue_depth", 1)
	c.Want(http.StatusTooManyRequests, shop.PlaceOrder, anOrder, shop.HeaderKey, "shed")
	counts := servertest.Decode[tally.Tally](t, c.Auditor().Want(http.StatusOK, server.DrainWork, ""))
	if counts.Counts["shed"] != 1 || counts.Unfinished["0"] != 1 {
		t.Errorf("%+v", counts)
	}
	wantOrders(t, c, 1)
}

func TestTenantsShareNeitherKeysNorOrders(t *testing.T) {
	c := start(t)
	first, second := ordinary(c, "first"), ordinary(c, "second")
	place := func(c servertest.Caller) shop.Order {
		return servertest.Decode[shop.Order](t, c.Want(http.StatusCreated, shop.PlaceOrder, `{"amount_cents":1,"reference":"r"}`, shop.HeaderKey, "k"))
	}
	wantHidden := func(c servertest.Caller, id string) {
		if problem := c.Want(http.StatusNotFound, "GET /orders/"+id, "").Problem(); problem.Code != shop.NotFound || !strings.Contains(problem.Detail, id) {
			t.Error(problem)
		}
	}
	mine, theirs := place(first), place(second)
	wantHidden(first, theirs.ID.String())
	wantHidden(second, mine.ID.String())
	if page := servertest.Decode[shop.OrderPage](t, first.Want(http.StatusOK, "GET /orders?reference=r", "")); len(page.Orders) != 1 || page.Orders[0] != mine {
		t.Errorf("found %+v", page)
	}
}

func TestPagesListEveryOrderOnce(t *testing.T) {
	c := ordinary(start(t), "demo")
	for i := 1; i <= 6; i++ {
		c.Want(http.StatusCreated, shop.PlaceOrder, fmt.Sprintf(`{"amount_cents":%d}`, i), shop.HeaderKey, strconv.Itoa(i))
	}
	var pages [][]int64
	for query, more := "limit=2", true; more; {
		answer := c.Want(http.StatusOK, "GET /orders?"+query, "")
		page := servertest.Decode[shop.OrderPage](t, answer)
		var amounts []int64
		for _, order := range page.Orders {
			amounts = append(amounts, order.AmountCents)
		}
		pages, query, more = append(pages, amounts), "limit=2&after="+page.Next.String(), strings.Contains(string(answer.Body), `"next"`)
	}
	if fmt.Sprint(pages) != "[[1 2] [3 4] [5 6]]" {
		t.Errorf("saw %v", pages)
	}
}
