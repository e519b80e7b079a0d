//go:build stress

package e2e

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/launch/datadir"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/shop"
)

// crowd is connections that have each sent something and then fallen silent.
type crowd struct {
	// ended counts those that were answered or closed.
	ended atomic.Int64
	conns []net.Conn
}

func (c *crowd) join(t *testing.T, s *service, count int, text string) {
	t.Helper()
	for range count {
		conn := must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))(t)
		c.conns = append(c.conns, conn)
		t.Cleanup(func() { _ = conn.Close() })
		_, _ = io.WriteString(conn, text) // it may have been refused already
		go func() {
			_, _ = conn.Read(make([]byte, 1))
			c.ended.Add(1)
		}()
	}
}

func (s services) wantServing(t *testing.T, c caller, memoryMiB int) {
	t.Helper()
	c.client.CloseIdleConnections()
	decode[shop.Order](t, c.place("newcomer", anOrder), http.StatusCreated)
	wantMemoryUnder(t, "the gateway", peakMiB(s.gateway.cmd.Process.Pid), memoryMiB)
	wantMemoryUnder(t, "orders", peakMiB(s.orders.cmd.Process.Pid), memoryMiB)
}

func TestStressSlowSendersAreCutOffAndHoldLittleMemory(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	c := s.caller(t, "acme")
	const each = 1000
	var slow crowd
	slow.join(t, s.gateway, each, "POST /orders HTTP/1.1\r\nHost: shop\r\nPadding: "+strings.Repeat("x", 30<<10))
	slow.join(t, s.gateway, each, fmt.Sprintf("POST /orders HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer %s\r\nIdempotency-Key: k\r\nContent-Length: %d\r\n\r\n%s",
		c.token, shop.MaxBody, strings.Repeat(" ", shop.MaxBody-1)))
	decode[shop.Order](t, c.place("meanwhile", anOrder), http.StatusCreated)
	eventually(t, "every slow sender is cut off", func() bool { return slow.ended.Load() == 2*each })
	s.wantServing(t, c, 280) // each unfinished header is held until it is cut off
	large := `{"amount_cents":1,"book":"` + strings.Repeat("x", 60<<10) + `"}`
	eventually(t, "there is room for large requests again", func() bool {
		answer, _ := c.try(shop.PlaceOrder, large, shop.HeaderKey, "large", "Padding", strings.Repeat("x", 30<<10))
		return answer.OK()
	})
	if orders := c.ledger().Orders; orders != 3 {
		t.Errorf("%d orders, want 3", orders)
	}
}

func TestStressConnectionsBeyondTheCapAreClosed(t *testing.T) {
	const limit, extra = 8192, 300
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil || files.Cur < 2*limit {
		t.Skipf("needs %d file descriptors", 2*limit)
	}
	s := startShop(t)
	c := s.caller(t, "acme")
	var idle crowd
	idle.join(t, s.gateway, limit+extra, "GET /health HTTP/1.1\r\nHost: shop\r\n\r\n")
	eventually(t, "all are answered or closed", func() bool { return idle.ended.Load() == limit+extra })
	if open := len(must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.gateway.cmd.Process.Pid)))(t)); open > limit+extra/10 {
		t.Errorf("the gateway has %d descriptors open", open)
	}
	for _, conn := range idle.conns[:extra] {
		_ = conn.Close()
	}
	eventually(t, "there is a place again", func() bool { answer, _ := c.try(shop.GetLedger, ""); return answer.OK() })
	s.wantServing(t, c, 300)
}

func TestStressHugeHeadersAndBodiesAreRefusedUnread(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	c := s.caller(t, "acme")
	post := "POST /orders HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer " + c.token + "\r\n"
	for _, huge := range []struct{ head, status string }{
		{post + "Padding: ", "431"},
		{"GET /", "431"},
		{post + "Content-Length: 1073741824\r\n\r\n", "413"},
		{post + "Transfer-Encoding: chunked\r\n\r\n40000000\r\n", "413"},
	} {
		conn := must(net.Dial("tcp", strings.TrimPrefix(s.gateway.url, "http://")))(t)
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		sent := make(chan error)
		go func() {
			_, err := io.WriteString(conn, huge.head)
			for i, piece := 0, []byte(strings.Repeat("x", 1<<20)); i < 1024 && err == nil; i++ {
				_, err = conn.Write(piece)
			}
			sent <- err
		}()
		answer, _ := io.ReadAll(conn) // it ends with a reset
		if err := <-sent; err == nil || errors.Is(err, os.ErrDeadlineExceeded) || !strings.HasPrefix(string(answer), "HTTP/1.1 "+huge.status) {
			t.Errorf("want %s before 1 GiB is sent, got %.40q, and sending ended with %v", huge.status, answer, err)
		}
		_ = conn.Close()
	}
	s.wantServing(t, c, 80)
}

func TestStressManyReadersOfTheSlowFileAreRefusedBeyondItsPlaces(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	statuses := map[int]int{}
	for range 400 {
		response := must(http.Get(s.gateway.url + "/slow.bin"))(t) //nolint:bodyclose // closed when the test ends
		defer response.Body.Close()
		statuses[response.StatusCode]++
	}
	if statuses[http.StatusOK] != 256 || statuses[http.StatusTooManyRequests] != 144 {
		t.Errorf("got %v", statuses)
	}
	s.wantServing(t, s.caller(t, "acme"), 80)
}

func TestStressManyReadersOfLargePagesHoldLittleMemory(t *testing.T) {
	s := startShop(t)
	c := s.caller(t, "acme")
	for i := range 20 { // JSON takes six bytes for each of these
		decode[shop.Order](t, c.place(strconv.Itoa(i), `{"amount_cents":1,"book":"`+strings.Repeat("<", 63<<10)+`"}`), http.StatusCreated)
	}
	var reading sync.WaitGroup
	var pages atomic.Int64
	for _, c.url = range []string{s.orders.url, s.gateway.url} {
		for range 60 {
			reading.Go(func() {
				if answer := c.call(shop.ListOrders, ""); answer.OK() && len(answer.Body) < 2<<20 {
					pages.Add(1)
				} else if answer.OK() || !answer.Meaning().Transient {
					t.Errorf("status %d with %d bytes", answer.Status, len(answer.Body))
				}
			})
		}
		reading.Wait()
	}
	if pages.Load() == 0 {
		t.Error("nobody got a page")
	}
	s.wantServing(t, c, 100)
}

// HTTP/2 carries more requests than there are connections.
func TestStressRequestsBeyondAServicesCapGet429(t *testing.T) {
	const limit, conns, streams = 8192, 84, 100
	t.Parallel()
	s := startShop(t)
	claims := slowClaims(time.Hour)
	signer := must(datadir.Dir(s.data).Signer())(t)
	token := signer.Sign(claims)
	claims.Auditor = true
	auditor := caller{t, s.orders.url, signer.Sign(claims), http.DefaultClient}
	counts := func() tally.Tally { return decode[tally.Tally](t, auditor.call(server.ReadTally, ""), http.StatusOK) }
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	var refused atomic.Int64
	var open []*http.ClientConn
	for range conns {
		conn := must(transport.NewClientConn(t.Context(), "http", strings.TrimPrefix(s.orders.url, "http://")))(t)
		open = append(open, conn)
		c := caller{t, s.orders.url, token, &http.Client{Transport: conn}}
		for range streams {
			go func() {
				if answer, _ := c.try(shop.PlaceOrder, `{"amount_cents":1}`, shop.HeaderKey, "k"); answer.Status == http.StatusTooManyRequests {
					refused.Add(1)
				}
			}()
		}
		// All at once, a busy machine would not send them within the server's limit.
		eventually(t, "the requests have arrived", func() bool { return counts().Counts["arrivals.orders"] == len(open)*streams })
	}
	eventually(t, "the excess is refused", func() bool { return refused.Load() == conns*streams-limit })
	if unserved := counts().Unserved; unserved != conns*streams-limit {
		t.Errorf("the round's tally has %d unserved requests, want %d", unserved, conns*streams-limit)
	}
	for _, conn := range open {
		_ = conn.Close()
	}
	c := s.caller(t, "acme")
	eventually(t, "there is room again", func() bool { return c.call(shop.GetLedger, "").OK() })
	wantMemoryUnder(t, "orders", peakMiB(s.orders.cmd.Process.Pid), 400)
}
