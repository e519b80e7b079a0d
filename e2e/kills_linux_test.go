//go:build stress

package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/retrylab/retrylab/internal/shop"
)

var kills = flag.Int("kills", 4, "how often the tests of kill -9 kill orders")

// customers place orders, each repeating its key until it has been confirmed.
type customers struct {
	next, doubts, replays atomic.Int64

	mu        sync.Mutex
	confirmed map[string]shop.OrderID // by reference
}

func (c *customers) count() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.confirmed)
}

// place sends one order by every way at once, so that two processes race for its key.
func (c *customers) place(t *testing.T, ways []caller) {
	n := c.next.Add(1)
	reference := strconv.FormatInt(n, 10)
	var sending sync.WaitGroup
	for _, way := range ways {
		sending.Go(func() {
			for ; t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
				answer, err := way.try(shop.PlaceOrder, fmt.Sprintf(`{"amount_cents":%d,"reference":%q}`, n, reference), shop.HeaderKey, reference)
				switch {
				case err == nil && answer.OK():
					c.confirm(t, reference, answer)
					return
				case err != nil || !answer.Meaning().Transient:
					t.Errorf("order %s: status %d, %s, %v", reference, answer.Status, answer.Body, err)
					return
				case answer.Meaning().Doubtful:
					c.doubts.Add(1)
				}
			}
		})
	}
	sending.Wait()
}

func (c *customers) confirm(t *testing.T, reference string, answer shop.Answer) {
	var id shop.OrderID
	err := id.UnmarshalText([]byte(strings.TrimPrefix(answer.Location, "/orders/")))
	if answer.Replayed {
		c.replays.Add(1)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if earlier, known := c.confirmed[reference]; err != nil || (known && earlier != id) {
		t.Errorf("order %s was confirmed as %v and as %q", reference, earlier, answer.Location)
	}
	c.confirmed[reference] = id
}

// wantStoredOnce checks that the rows are just the confirmed orders, and that the ledger equals them.
func wantStoredOnce(t *testing.T, c caller, confirmed map[string]shop.OrderID) {
	t.Helper()
	var rows shop.Ledger
	for after, more := shop.OrderID(0), true; more; more = after != 0 {
		page := decode[shop.OrderPage](t, c.call("GET /orders?limit=1000&after="+after.String(), ""), http.StatusOK)
		for _, order := range page.Orders {
			if confirmed[order.Reference] != order.ID {
				t.Errorf("order %s is stored as %v, but was confirmed as %v", order.Reference, order.ID, confirmed[order.Reference])
			}
			rows.Orders++
			rows.TotalCents += order.AmountCents
		}
		after = page.Next
	}
	if ledger := c.ledger(); rows.Orders != len(confirmed) || ledger != rows {
		t.Errorf("%d orders were confirmed, the rows are %+v, and the ledger says %+v", len(confirmed), rows, ledger)
	}
}

func TestStressKillsUnderLoadLoseNoConfirmedOrderAndRepeatNone(t *testing.T) {
	for _, processes := range []int{1, 2} {
		t.Run(fmt.Sprintf("%d on one file", processes), func(t *testing.T) {
			data := t.TempDir()
			var shops []services
			var ways []caller
			for range processes {
				s := services{data: data, orders: startService(t, "orders", data)}
				s.gateway = startService(t, "gateway", data, "--orders", s.orders.url)
				way := s.caller(t, "acme")
				way.client.Transport = &http.Transport{MaxIdleConnsPerHost: 16}
				shops, ways = append(shops, s), append(ways, way)
			}
			c := &customers{confirmed: map[string]shop.OrderID{}}
			open, closeShop := context.WithCancel(t.Context())
			defer closeShop()
			var placing sync.WaitGroup
			t.Cleanup(placing.Wait)
			for range 16 {
				placing.Go(func() {
					for open.Err() == nil {
						c.place(t, ways)
					}
				})
			}
			random := rand.New(rand.NewPCG(1, 1))
			// A kill may find no request at work, so they go on until one has.
			killed := 0
			for ; killed < *kills || (c.doubts.Load() == 0 && killed < *kills+20); killed++ {
				enough := c.count() + 32 + random.IntN(100)
				eventually(t, "orders are placed again", func() bool { return c.count() >= enough })
				s := &shops[random.IntN(processes)]
				s.orders.kill()
				s.orders = startService(t, "orders", data, "--listen", strings.TrimPrefix(s.orders.url, "http://"))
			}
			closeShop()
			placing.Wait()
			t.Logf("%d kills, %d orders, %d doubtful answers, %d replays", killed, c.count(), c.doubts.Load(), c.replays.Load())
			if c.doubts.Load() == 0 {
				t.Error("no kill hit a request")
			}
			for _, way := range ways {
				wantStoredOnce(t, way, c.confirmed)
			}
		})
	}
}

func TestStressARoundInWhichOrdersIsKilledCannotPassYetItsLedgerIsExact(t *testing.T) {
	t.Parallel()
	run := startRound(t, `
load: {rate: 50, duration: 4s}
lanes:
  - {name: once, orders: {work: 100ms}}
  - {name: retrying, orders: {work: 100ms}, client: {attempts: 100, deadline: 30s}}`)
	send(t, syscall.SIGKILL, run.pids[shop.Orders])
	r := wantSpoiled(t, run.wait(), "orders was restarted")
	if r.Lanes[1].Orders != 200 {
		t.Errorf("%d orders with retries", r.Lanes[1].Orders)
	}
	wantExactLedger(t, r, 200)
}

// A limit on file size makes the kernel refuse the log's growth, as a full disk does.
func TestStressAFullDiskGives500AndAQuietLogUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	c := s.caller(t, "acme")
	makeRoom := restrict(t, s.orders.cmd.Process.Pid, unix.RLIMIT_FSIZE, 256<<10)
	const orders = 100
	placed := customers{confirmed: map[string]shop.OrderID{}}
	placeAll := func() (failed int) {
		for i := range orders {
			key := strconv.Itoa(i)
			if answer := c.place(key, `{"amount_cents":1,"reference":"`+key+`"}`); answer.OK() {
				placed.confirm(t, key, answer)
			} else {
				wantProblem(t, answer, http.StatusInternalServerError, shop.Internal, "same key")
				failed++
			}
		}
		wantStoredOnce(t, c, placed.confirmed)
		return failed
	}
	failed := placeAll()
	if lines := strings.Count(s.orders.log.String(), "the database failed"); failed < orders/2 || failed == orders || lines == 0 || lines > failed/10 {
		t.Errorf("%d of %d orders failed, and the log is:\n%s", failed, orders, s.orders.log)
	}
	makeRoom()
	if failed := placeAll(); failed > 0 {
		t.Errorf("with room, %d orders failed", failed)
	}
}
