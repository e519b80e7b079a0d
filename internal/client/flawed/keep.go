package flawed

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
)

// answerTimeout is how long Drain waits for each answer: longer than a gateway takes by default.
const answerTimeout = 6 * time.Second

// KeepingPool is an HTTP/1.1 pool for one host that takes a connection back after a timeout, with
// the answer still to come. HTTP/1.1 pairs answers with requests only by their order, so whoever
// uses that connection next reads it. net/http cannot be made to do this.
type KeepingPool struct {
	base  *http.Transport // for its settings and its dialer
	slots chan struct{}   // one for each connection in use

	mu   sync.Mutex
	idle []*keptConn
}

type keptConn struct {
	net.Conn
	reader *bufio.Reader
	// owed has the attempt path of each request whose answer is unread. It is only for the traces.
	owed   []string
	expiry *time.Timer
}

// NewKeepingPool takes its size, its idle time and its dialer from base.
func NewKeepingPool(base *http.Transport) *KeepingPool {
	return &KeepingPool{base: base, slots: make(chan struct{}, base.MaxConnsPerHost)}
}

func (p *KeepingPool) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx := r.Context()
	c, err := p.take(ctx, r.URL.Host)
	if err != nil {
		return nil, err
	}
	if hooks := httptrace.ContextClientTrace(ctx); hooks != nil && hooks.GotConn != nil {
		hooks.GotConn(httptrace.GotConnInfo{Conn: c.Conn})
	}
	release := p.lend(ctx, c)
	if err := r.Write(c); err != nil {
		release(false)
		return nil, err
	}
	c.owed = append(c.owed, r.Header.Get(shop.HeaderAttempt))
	if _, err := c.reader.Peek(1); err != nil {
		release(ctx.Err() != nil) // the mistake: "it only timed out, so the connection is still good"
		return nil, err
	}
	if len(c.owed) > 1 {
		trace.SpanFromContext(ctx).SetAttributes(tracing.AnswerTo.String(c.owed[0]))
	}
	c.owed = c.owed[1:]
	response, err := http.ReadResponse(c.reader, r)
	if err != nil {
		release(false)
		return nil, err
	}
	response.Body = keptBody{response.Body, func(whole bool) { release(whole && !response.Close) }}
	return response, nil
}

// take returns the connection that has been idle longest, or a new one.
func (p *KeepingPool) take(ctx context.Context, address string) (*keptConn, error) {
	select {
	case p.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if c := p.takeIdle(); c != nil {
		return c, nil
	}
	conn, err := p.base.DialContext(ctx, "tcp", address)
	if err != nil {
		<-p.slots
		return nil, err
	}
	return &keptConn{Conn: conn, reader: bufio.NewReader(conn)}, nil
}

func (p *KeepingPool) takeIdle() (c *keptConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) > 0 {
		c, p.idle = p.idle[0], p.idle[1:]
		c.expiry.Stop()
	}
	return c
}

// lend interrupts c when ctx ends, until release puts it back or closes it. Only the first release counts.
func (p *KeepingPool) lend(ctx context.Context, c *keptConn) (release func(keep bool)) {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = c.SetDeadline(time.Unix(1, 0))
		close(interrupted)
	})
	var once sync.Once
	return func(keep bool) {
		once.Do(func() {
			if !stop() {
				<-interrupted
			}
			if keep && c.SetDeadline(time.Time{}) == nil {
				p.putIdle(c)
			} else {
				_ = c.Close()
			}
			<-p.slots
		})
	}
}

func (p *KeepingPool) putIdle(c *keptConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, c)
	c.expiry = time.AfterFunc(p.base.IdleConnTimeout, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if i := slices.Index(p.idle, c); i >= 0 {
			p.idle = slices.Delete(p.idle, i, i+1)
			_ = c.Close()
		}
	})
}

// Drain reads the answers that are still to come, and closes the idle connections. A request
// waits at the server until the one before it is answered, and closing at once would cut it off.
func (p *KeepingPool) Drain(ctx context.Context) {
	var all sync.WaitGroup
	for c := p.takeIdle(); c != nil; c = p.takeIdle() {
		all.Go(func() {
			defer c.Close()
			defer context.AfterFunc(ctx, func() { _ = c.Close() })()
			for range c.owed {
				_ = c.SetDeadline(time.Now().Add(answerTimeout)) // if it fails, so does the read
				response, err := http.ReadResponse(c.reader, nil)
				if err != nil || response.Body.Close() != nil { // this Close reads to the end
					return
				}
			}
		})
	}
	all.Wait()
}

// keptBody gives up its connection when it ends.
type keptBody struct {
	io.Reader
	end func(whole bool)
}

func (b keptBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil {
		b.end(err == io.EOF)
	}
	return n, err
}

func (b keptBody) Close() error {
	b.end(false)
	return nil
}
