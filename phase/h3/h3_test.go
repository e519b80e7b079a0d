package h3_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"

	"github.com/retrylab/retrylab/phase"
)

func TestPhaseAndRetryDoNotLinkQUIC(t *testing.T) {
	t.Parallel()
	links := func(packages ...string) bool {
		listed, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, packages...)...).Output()
		if err != nil {
			t.Fatal(err)
		}
		return strings.Contains(string(listed), "quic-go")
	}
	equal(t, "phase or retry links quic-go", links("..", "../../retry"), false)
	equal(t, "h3 links quic-go", links("."), true)
}

func TestAnAttemptHasFourPhasesAndTheNextReusesItsConnection(t *testing.T) {
	var logged strings.Builder
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	r := newRig(t, phase.Config{})
	first, second := r.post("/", phase.Limits{}), r.post("/", phase.Limits{})
	equal(t, "the answer", first.body, "HTTP/3.0 late")
	equal(t, "phases", strings.Join(first.phases, " "), "pool-wait connect server body-read")
	equal(t, "the first dialed", first.Dialed && first.Durations[1] > 0, true)
	equal(t, "the second reused", second.Reused && second.Durations[1] == 0, true)
	equal(t, "packets lost", second.lost, 0)
	equal(t, "the pool", r.transport.Stats(), phase.Stats{Open: 1, Opened: 1})
	equal(t, "the standard log", logged.String(), "")
}

func TestATimeoutNamesItsPhaseAndKeepsTheConnection(t *testing.T) {
	t.Parallel()
	r := newRig(t, phase.Config{})
	r.post("/", phase.Limits{})
	for _, c := range []struct {
		path   string
		limits phase.Limits
		phase  phase.Phase
		clock  phase.Clock
	}{
		{"/hang", phase.Limits{Server: short}, phase.Server, phase.ClockPhase},
		{"/hang", phase.Limits{Attempt: 10 * short}, phase.Server, phase.ClockAttempt},
		{"/stall", phase.Limits{BodyRead: short}, phase.BodyRead, phase.ClockPhase},
		{"/stall", phase.Limits{BodyIdle: short}, phase.BodyRead, phase.ClockIdle},
	} {
		if err := r.post(c.path, c.limits).Err; err == nil || err.Phase != c.phase || err.Clock != c.clock || !err.Sent {
			t.Errorf("%s under %+v: %+v", c.path, c.limits, err)
		}
	}
	equal(t, "connections opened", r.transport.Stats().Opened, 1)
}

func TestAttemptsBeyondThePoolsStreamsWaitUnsent(t *testing.T) {
	t.Parallel()
	r := newRig(t, phase.Config{PoolSize: 2})
	ctx, cancel := context.WithCancel(t.Context())
	var hanging sync.WaitGroup
	defer hanging.Wait()
	defer cancel()
	for range 200 {
		hanging.Go(func() { r.postUnder(ctx, "/hang", phase.Limits{}) })
	}
	eventually(t, "all have arrived", func() bool { return r.arrivals.Load() == 200 })
	if err := r.post("/", phase.Limits{PoolWait: short}).Err; err == nil || err.Phase != phase.PoolWait || err.Sent {
		t.Errorf("got %+v, want an unsent timeout in pool-wait", err)
	}
	equal(t, "connections opened", r.transport.Stats().Opened, 2)
}

func TestEveryAttemptThatWaitsForASilentHandshakeTimesOutInConnect(t *testing.T) {
	t.Parallel()
	r := newRig(t, phase.Config{})
	r.lose.Store(new(func(bool) bool { return true }))
	var all sync.WaitGroup
	for range 5 {
		all.Go(func() {
			if err := r.post("/", phase.Limits{Connect: short}).Err; err == nil || err.Phase != phase.Connect || err.Clock != phase.ClockPhase || err.Sent {
				t.Errorf("got %+v, want an unsent timeout in connect", err)
			}
		})
	}
	all.Wait()
	eventually(t, "the sockets are closed", func() bool { return r.transport.Stats().Open == 0 })
}

func TestBlockedUDPIsNamed(t *testing.T) {
	t.Parallel()
	for name, block := range map[string]func(*rig){
		"silence": func(r *rig) { r.lose.Store(new(func(bool) bool { return true })) },
		"refusal": func(r *rig) { r.refuse.Store(true) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, phase.Config{})
			block(r)
			err := r.post("/", phase.Limits{}).Err
			if err == nil || err.Sent || err.ErrorType() != phase.TypeConnectFailed || !strings.Contains(err.Error(), "UDP is blocked") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestOneAttemptIsOneSendAndOnlyARejectionIsCertain(t *testing.T) {
	t.Parallel()
	for path, sent := range map[string]bool{"/reject": false, "/reset": true, "/close": true} {
		for _, body := range []io.Reader{nil, strings.NewReader("order")} {
			r := newRig(t, phase.Config{})
			r.post("/", phase.Limits{})
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, r.url+path, body)
			_, err := r.transport.RoundTrip(req) //nolint:bodyclose // there is none
			if failure, ok := errors.AsType[*phase.Error](err); !ok || failure.Sent != sent || failure.Phase != phase.Server {
				t.Errorf("%s: got %+v, want Sent to be %v", path, err, sent)
			}
			equal(t, "the next attempt's error", r.post("/", phase.Limits{}).Err, nil)
			equal(t, path+": arrivals", r.arrivals.Load(), 3)
		}
	}
}

func TestLostPacketsAreSentAgainButTheRequestIsNot(t *testing.T) {
	t.Parallel()
	r := newRig(t, phase.Config{})
	r.post("/", phase.Limits{})
	var written atomic.Int64
	r.lose.Store(new(func(outward bool) bool { return outward && written.Add(1)%5 == 0 }))
	r.body = strings.Repeat("x", 100<<10)
	got := r.post("/", phase.Limits{})
	equal(t, "the error", got.Err, nil)
	equal(t, "arrivals", r.arrivals.Load(), 2)
	if got.lost < 1 {
		t.Errorf("quic.packets_lost = %d", got.lost)
	}
}

type countingSocket struct {
	net.Conn
	lost *atomic.Int64
}

func (s countingSocket) PacketsLost() int { return int(s.lost.Load()) }

func TestASocketsOwnCountOfLossesCoversOnlyTheAttempt(t *testing.T) {
	t.Parallel()
	var lost atomic.Int64
	r := newRig(t, phase.Config{Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, network, address)
		lost.Add(7)
		return countingSocket{socket, &lost}, err
	}})
	r.arrived.Store(new(func() { lost.Add(2) }))
	equal(t, "with the handshake", r.post("/", phase.Limits{}).lost, 9)
	equal(t, "without it", r.post("/", phase.Limits{}).lost, 2)
}

func TestAConnectionThatIsGoingAwayGetsNoMoreRequests(t *testing.T) {
	t.Parallel()
	r := newRig(t, phase.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	var busy sync.WaitGroup
	defer busy.Wait()
	defer cancel()
	busy.Go(func() { r.postUnder(ctx, "/hang", phase.Limits{}) })
	eventually(t, "it has arrived", func() bool { return r.arrivals.Load() == 1 })
	old := r.server
	busy.Go(func() { _ = old.Shutdown(ctx) })
	r.serve()
	eventually(t, "another connection is opened", func() bool {
		if err := r.post("/", phase.Limits{}).Err; err != nil && err.Sent {
			t.Fatal(err)
		}
		return r.transport.Stats().Opened > 1
	})
}

func TestASilentConnectionIsReplaced(t *testing.T) {
	t.Parallel()
	r := newRig(t, phase.Config{Limits: phase.Limits{Server: time.Second}})
	r.post("/", phase.Limits{})
	r.lose.Store(new(func(bool) bool { return true }))
	eventually(t, "it is closed", func() bool { return r.transport.Stats().Open == 0 })
	r.lose.Store(nil)
	equal(t, "the next attempt dialed", r.post("/", phase.Limits{}).Dialed, true)
}

func TestUnusedConnectionsAreClosed(t *testing.T) {
	t.Parallel()
	for _, config := range []phase.Config{{NoReuse: true}, {PoolIdle: short}} {
		r := newRig(t, config)
		equal(t, "the error", r.post("/", phase.Limits{}).Err, nil)
		eventually(t, "it is closed", func() bool { return r.transport.Stats().Open == 0 })
	}
}

func TestWhatCannotBeSentIsRefusedUnsent(t *testing.T) {
	t.Parallel()
	r := newRig(t, phase.Config{TLS: new(tls.Config)})
	for want, changes := range map[string][]func(*http.Request){
		phase.TypeCertificate: {func(*http.Request) {}},
		phase.TypeInvalidRequest: {
			func(req *http.Request) { req.URL.Scheme = "http" },
			func(req *http.Request) { req.Method = "NO GOOD" },
			func(req *http.Request) { req.Host = "no good" },
			func(req *http.Request) { req.Header.Set("Note", "a\nb") },
		},
	} {
		for _, change := range changes {
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, r.url, nil)
			change(req)
			_, err := r.transport.RoundTrip(req) //nolint:bodyclose // there is none
			if failure, ok := errors.AsType[*phase.Error](err); !ok || failure.Sent || failure.ErrorType() != want {
				t.Errorf("got %v, want an unsent %s", err, want)
			}
		}
	}
}

func (r *rig) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	_, _ = io.Copy(io.Discard, req.Body)
	if arrived := r.arrived.Load(); arrived != nil {
		(*arrived)()
	}
	r.arrivals.Add(1)
	switch req.URL.Path {
	case "/hang":
		<-req.Context().Done()
	case "/stall":
		_, _ = io.WriteString(w, "half")
		w.(http.Flusher).Flush()
		<-req.Context().Done()
	case "/reset":
		panic(http.ErrAbortHandler)
	case "/reject":
		w.(interface{ HTTPStream() *http3.Stream }).HTTPStream().CancelWrite(quic.StreamErrorCode(http3.ErrCodeRequestRejected))
	case "/close":
		_ = req.Context().Value(connKey{}).(*quic.Conn).CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeRequestRejected), "")
	default:
		_, _ = io.WriteString(w, req.Proto+" "+req.Header.Get("Late"))
	}
}
