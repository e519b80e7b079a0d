package check

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// New neither resolves nor sends, and these checks are never run.
func TestOnlyLoopbackHostsAreAcceptedWithoutAllowRemote(t *testing.T) {
	for host, loopback := range map[string]bool{
		"localhost": true, "LocalHost:81": true, "127.0.0.1": true, "127.8.0.1:81": true, "[::1]:81": true,
		"shop.invalid": false, "localhost.invalid": false, "127.0.0.1.invalid": false, "localhost@shop.invalid": false,
		"192.0.2.1": false, "[2001:db8::1]": false, "0.0.0.0": false,
	} {
		opts := options("http://" + host + "/orders")
		if _, err := New(opts); (err == nil) != loopback || err != nil && !strings.Contains(err.Error(), "--allow-remote") {
			t.Errorf("%s: got %v", host, err)
		}
		opts.AllowRemote = true
		if _, err := New(opts); err != nil {
			t.Errorf("%s with --allow-remote: %v", host, err)
		}
	}
}

func TestLocalhostMustAlsoResolveToLoopback(t *testing.T) {
	control := prepare(t, options("http://localhost/")).endpoint.dialer.Control
	wantError(t, control("tcp", "192.0.2.1:80", nil), "--allow-remote")
	if err := control("tcp", "[::1]:80", nil); err != nil {
		t.Error(err)
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	var requests atomic.Int32
	_, err := prepare(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})).Run(t.Context())
	wantError(t, err, "307, a redirect")
	if requests.Load() != 1 {
		t.Errorf("%d requests, want 1", requests.Load())
	}
}

func TestNothingIsJudgedUnlessTheFirstRequestIsConfirmed(t *testing.T) {
	t.Parallel()
	for want, handler := range map[string]http.HandlerFunc{
		"401 (Unauthorized, text/plain)": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "who?", http.StatusUnauthorized) },
		"400 (Bad Request, text/plain, code amount_too_small)": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error":{"code":"amount_too_small"}}`, http.StatusBadRequest)
		},
		"To see the answer:\nkey1=": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		"with a field data.order_id": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"data":{"buyer":{"id":1},"order_id":2}}`)
		},
		`no id at --id-path "id"`: func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"id":null}`) },
		"no usable answer":        func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"limit of 1 MiB": func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 32<<10))
			}
		},
	} {
		_, err := prepare(t, serve(t, handler)).Run(t.Context())
		wantError(t, err, want)
	}
}

func TestAStalledAnswerEndsAtTheTimeoutOrTheInterrupt(t *testing.T) {
	t.Parallel()
	opts := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	ctx, interrupt := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, interrupt)
	if _, err := prepare(t, opts).Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	opts.Timeout = 50 * time.Millisecond
	_, err := prepare(t, opts).Run(t.Context())
	wantError(t, err, "--timeout of 50ms")
}

func TestASelfSignedEndpointNeedsItsCertificate(t *testing.T) {
	t.Parallel()
	s, _ := openShop(t, ours, "")
	server := httptest.NewUnstartedServer(s)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	opts := options(server.URL)
	_, err := prepare(t, opts).Run(t.Context())
	wantError(t, err, "--cacert")
	opts.CACertFile = writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	wantVerdicts(t, run(t, opts), verdicts{"other-user": Skipped})
}

func TestTheKeyHeaderAndTheIDPathAreTheUsers(t *testing.T) {
	opts := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		fmt.Fprintf(w, `{"id":1,"data":[{"no":%s}]}`, r.Header.Get("X-Request-Id"))
	})
	opts.KeyHeader, opts.IDPath = "x-request-id", "$.data.0.no"
	c := prepare(t, opts)
	const beyondFloats = "9007199254740993"
	if a := c.endpoint.attempt(t.Context(), request{key: beyondFloats, body: c.bodies.original}, nil, 0); a.id != beyondFloats {
		t.Errorf("got %+v", a)
	}
}

func TestAUselessCountCommandStopsTheCheck(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for a POSIX shell")
	}
	for command, want := range map[string]string{
		"echo no such table >&2; exit 4": "(exit status 4): no such table",
		"echo 3 rows":                    `printed "3 rows"`,
		"true":                           `printed ""`,
		"sleep 60 | cat":                 "did not end",
		"echo 7":                         "still prints 7",
	} {
		s, opts := openShop(t, ours, "")
		opts.CountCmd, opts.Patience = command, 100*time.Millisecond
		if want == "did not end" {
			opts.Timeout = 100 * time.Millisecond
		}
		_, err := prepare(t, opts).Run(t.Context())
		wantError(t, err, want)
		if command != "echo 7" && s.count() > 0 {
			t.Errorf("%s: a write was made", command)
		}
	}
}
