// Package serve runs an HTTP server with the limits that all of retrylab's share.
package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	maxHeaderBytes = 32 << 10
	// maxFrameBytes is the least that HTTP/2 allows. Each connection keeps a buffer for its largest frame.
	maxFrameBytes = 16 << 10
	// readTimeout is the time that a caller has to send a whole request.
	readTimeout = 10 * time.Second
	// pausedAfter is how long an answer waits for the next byte of a body that nobody wants.
	pausedAfter = 50 * time.Millisecond
	idleTimeout = 5 * time.Minute
	// shutdownTimeout is the time that requests in flight get when the server stops.
	shutdownTimeout = 5 * time.Second
)

// Listen listens on the address that flag gave. It bounds the connections that it lets in.
func Listen(flag, address string) (*Listener, error) {
	bound, err := net.Listen("tcp", address)
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("cannot listen on %s: %w; choose another address with %s", address, failure.Err, flag)
	}
	if err != nil {
		return nil, err
	}
	return &Listener{TCPListener: bound.(*net.TCPListener), limit: maxConnections}, nil
}

// LocalURL is how this machine reaches a listener, which may be bound to every interface.
func LocalURL(scheme, address string) string {
	if bound, err := netip.ParseAddrPort(address); err == nil && bound.Addr().IsUnspecified() {
		address = fmt.Sprintf("127.0.0.1:%d", bound.Port())
	}
	return scheme + "://" + address
}

// Run serves HTTP/1.1, HTTP/2 and, on a SecureListener, HTTP/3 until ctx ends, then lets the requests
// in flight finish. A handler that would go on for long should watch Stopping.
func Run(ctx context.Context, handler http.Handler, log *slog.Logger, listeners ...net.Listener) error {
	group, stopping := errgroup.WithContext(ctx)
	server := &http.Server{
		Handler:        logPanics(lingerOnUnreadBody(handler), log),
		Protocols:      new(http.Protocols),
		ReadTimeout:    readTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		HTTP2:          &http.HTTP2Config{MaxReadFrameSize: maxFrameBytes},
		// What net/http logs is its callers' failed handshakes, which the lessons cause on purpose.
		ErrorLog:  slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		ConnState: closeUnused(stopping),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return withConnection(ctx, stopping, func() { resetTCP(conn) })
		},
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	for _, listener := range listeners {
		if secure, ok := listener.(*SecureListener); ok && secure.NoHTTP3 == nil {
			group.Go(func() error { return secure.serveHTTP3(stopping, server.Handler, log) })
		}
		group.Go(func() error {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		})
	}
	group.Go(func() error {
		<-stopping.Done()
		return shutDown(stopping, server)
	})
	return group.Wait()
}

// stoppable is a server of any version of HTTP.
type stoppable interface {
	Shutdown(context.Context) error
	Close() error
}

func shutDown(stopping context.Context, server stoppable) error {
	grace, cancel := context.WithTimeout(context.WithoutCancel(stopping), shutdownTimeout)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

// logPanics keeps a handler's bug from vanishing with the rest of net/http's log.
func logPanics(next http.Handler, log *slog.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if cause := recover(); cause != nil {
				if err, _ := cause.(error); !errors.Is(err, http.ErrAbortHandler) {
					log.Error("a handler panicked", "cause", cause, "stack", string(debug.Stack()))
				}
				panic(http.ErrAbortHandler)
			}
		}()
		next.ServeHTTP(w, r)
	})
}

// lingerOnUnreadBody lets a refusal reach a caller that sent "Connection: close" and is still writing
// its body. net/http would close at once, and the unread bytes would make that a TCP reset.
func lingerOnUnreadBody(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r)
		// A caller that waits for 100 Continue is not writing.
		if r.Close && r.Header.Get("Expect") == "" {
			// The answer is still in a buffer, so a caller that has paused must not hold it up.
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(pausedAfter))
			// Once a MaxBytesReader has met its limit, net/http waits a moment before it closes.
			_, _ = io.Copy(io.Discard, http.MaxBytesReader(w, r.Body, 0))
		}
	})
}

// Health answers GET /health.
func Health(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write([]byte(`{"status":"ok"}` + "\n"))
}
