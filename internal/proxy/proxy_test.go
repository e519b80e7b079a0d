package proxy

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
)

// rig is a proxy in front of a handler.
type rig struct {
	*testing.T
	url     string
	client  *http.Client
	done    chan *Exchange
	handled atomic.Int64
	stop    func()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func created(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.WriteHeader(http.StatusCreated)
	fmt.Fprint(w, `{"id":17}`)
}

func start(t *testing.T, handler http.HandlerFunc, p *Proxy) *rig {
	g := &rig{T: t, done: make(chan *Exchange, 1000), client: &http.Client{Transport: &http.Transport{DisableCompression: true, DisableKeepAlives: true}}}
	upstream := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.handled.Add(1)
		handler(w, r)
	}))
	upstream.Config.Protocols = new(http.Protocols)
	upstream.Config.Protocols.SetHTTP1(true)
	upstream.Config.Protocols.SetUnencryptedHTTP2(true)
	upstream.Start()
	t.Cleanup(upstream.Close)
	if p.Next == nil {
		p.Next = must(NewUpstream(upstream.URL, false))
	}
	p.Repeats, p.Done = NewRepeats(), func(e *Exchange) { g.done <- e }
	listener := must(Listen(""))
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := p.Serve(ctx, listener); err != nil {
			t.Error(err)
		}
	})
	g.url, g.stop = "http://"+listener.Addr().String(), func() { cancel(); serving.Wait() }
	t.Cleanup(g.stop)
	return g
}

func faults(seed lane.Seed, match string, texts ...string) *Proxy {
	var all []lane.Fault
	for _, text := range texts {
		all = append(all, must(scenario.ParseProxyFault(text)))
	}
	var m Match
	if err := m.UnmarshalText([]byte(match)); err != nil {
		panic(err)
	}
	return &Proxy{Treat: Draw(all, Matches{m}, seed)}
}

// post returns the answer as "201 body", with " failed" after an error, and the proxy's line.
func (g *rig) post(path, body string, header ...string) (string, Line) {
	request := must(http.NewRequest(http.MethodPost, g.url+path, strings.NewReader(body)))
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	answer := ""
	response, err := g.client.Do(request)
	if err == nil {
		var content []byte
		content, err = io.ReadAll(response.Body)
		response.Body.Close()
		answer = fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(content)))
	}
	if err != nil {
		answer += " failed"
	}
	return answer, (<-g.done).Line()
}

// raw sends text on a connection of its own.
func (g *rig) raw(text string) (net.Conn, *bufio.Reader) {
	conn := must(net.Dial("tcp", strings.TrimPrefix(g.url, "http://")))
	g.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	fmt.Fprint(conn, text)
	return conn, bufio.NewReader(conn)
}

func TestARequestAndItsAnswerPassUnchanged(t *testing.T) {
	t.Parallel()
	seen := make(chan string, 1)
	g := start(t, func(w http.ResponseWriter, r *http.Request) {
		seen <- fmt.Sprintf("%s %s %s %v %s", r.Method, r.RequestURI, r.Host, r.Header, must(io.ReadAll(r.Body)))
		w.Header()["Content-Type"], w.Header()["Set-Cookie"] = nil, []string{"a=1", "b=2"}
		w.Header().Set("Trailer", "Checksum")
		w.WriteHeader(http.StatusTeapot)
		fmt.Fprint(w, "<html>")
		w.Header().Set("Checksum", "7")
	}, &Proxy{})
	const parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	_, reader := g.raw("PATCH /a%2Fb//c/../d?x=1;y=%zz HTTP/1.1\r\nHost: shop.test\r\nX-Forwarded-For: 10.1.1.1\r\nTraceparent: " + parent + "\r\nContent-Length: 2\r\n\r\nhi")
	response := must(http.ReadResponse(reader, nil)) //nolint:bodyclose // the linter does not see through must
	defer response.Body.Close()
	body := must(io.ReadAll(response.Body))
	if got, want := <-seen, "PATCH /a%2Fb//c/../d?x=1;y=%zz shop.test map[Content-Length:[2] Traceparent:["+parent+"] X-Forwarded-For:[10.1.1.1]] hi"; got != want {
		t.Errorf("the upstream got\n%s\nwant\n%s", got, want)
	}
	response.Header.Del("Date")
	if got := fmt.Sprintf("%d %v %s %v", response.StatusCode, response.Header, body, response.Trailer); got != "418 map[Set-Cookie:[a=1 b=2]] <html> map[Checksum:[7]]" {
		t.Error(got)
	}
}

func TestBodiesAreStreamedBothWaysAtOnce(t *testing.T) {
	t.Parallel()
	for _, version := range []int{1, 2} {
		g := start(t, func(w http.ResponseWriter, r *http.Request) {
			control := http.NewResponseController(w)
			_, _ = control.EnableFullDuplex(), control.Flush()
			for lines := bufio.NewScanner(r.Body); lines.Scan(); _ = control.Flush() {
				fmt.Fprintln(w, r.ProtoMajor, lines.Text())
			}
		}, &Proxy{})
		transport := &http.Transport{Protocols: new(http.Protocols)}
		transport.Protocols.SetHTTP1(version == 1)
		transport.Protocols.SetUnencryptedHTTP2(version == 2)
		body, w := io.Pipe()
		go fmt.Fprintln(w, "line 0")
		response := must((&http.Client{Transport: transport, Timeout: time.Minute}).Post(g.url, "text/plain", body)) //nolint:bodyclose // the linter does not see through must
		for i, echo := 0, bufio.NewReader(response.Body); i < 3; i++ {
			if got, _ := echo.ReadString('\n'); got != fmt.Sprintln(version, "line", i) {
				t.Fatalf("HTTP/%d: %q", version, got)
			}
			fmt.Fprintln(w, "line", i+1) // only once the one before has come back
		}
		w.Close()
		response.Body.Close()
		transport.CloseIdleConnections()
	}
}

func TestAnUpgradedConnectionPasses(t *testing.T) {
	t.Parallel()
	g := start(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
		line, _ := buffered.ReadString('\n')
		fmt.Fprint(conn, line)
	}, &Proxy{})
	conn, reader := g.raw("GET / HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
	must(http.ReadResponse(reader, nil)).Body.Close() //nolint:bodyclose // the linter does not see through must
	fmt.Fprintln(conn, "ping")
	got, _ := reader.ReadString('\n')
	conn.Close()
	if line := (<-g.done).Line(); got != "ping\n" || line.result() != "101" {
		t.Errorf("%q, %s", got, line)
	}
}

func TestEachFaultActsAndIsReported(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		fault, answer, result string
		handled               int64
	}{
		{"{kind: delay, for: 20ms}", `201 {"id":17}`, "201", 1},
		{"{kind: drip, every: 1ms}", `201 {"id":17}`, "201", 1},
		{"{kind: status, status: 503}", "503 retrylab: a status fault gave this answer", "503 (not forwarded)", 0},
		{"{kind: status, status: 502, handled: true}", "502 retrylab: a status fault gave this answer", "502 (upstream answered 201)", 1},
		{"{kind: reset}", " failed", "connection closed (upstream answered 201)", 1},
		{"{kind: cut-body}", `201 {"id failed`, "connection closed (upstream answered 201)", 1},
		{"{kind: drop-request}", " failed", "caller left (not forwarded)", 0},
		{"{kind: drop-response}", " failed", "caller left (upstream answered 201)", 1},
	} {
		t.Run(c.fault, func(t *testing.T) {
			t.Parallel()
			g := start(t, created, faults(1, "POST /orders/*", c.fault))
			if answer, line := g.post("/other", "{}"); answer != `201 {"id":17}` || len(line.Faults) > 0 {
				t.Errorf("a request that does not match got %q: %s", answer, line)
			}
			if strings.Contains(c.fault, "drop") {
				g.client.Timeout = time.Second
			}
			answer, line := g.post("/orders/1", "{}")
			if answer != c.answer || line.result() != c.result || len(line.Faults) != 1 || g.handled.Load() != 1+c.handled {
				t.Errorf("%q, handled %d times: %s", answer, g.handled.Load()-1, line)
			}
		})
	}
}

func TestASeedRepeatsWhichRequestsAreHit(t *testing.T) {
	t.Parallel()
	hits := func(seed lane.Seed, between string) (pattern string) {
		g := start(t, created, faults(seed, "/orders", "{kind: status, status: 503, probability: 0.3}"))
		for range 60 {
			if between != "" {
				g.post(between, "")
			}
			answer, _ := g.post("/orders", "{}")
			pattern += answer[:1]
		}
		return pattern
	}
	first := hits(7, "")
	if n := strings.Count(first, "5"); n < 9 || n > 27 || hits(7, "/health") != first || hits(8, "") == first {
		t.Errorf("seed 7 gave %s", first)
	}
}

func TestAWriteThatArrivesAgainIsNoticedUnlessItKeepsItsKey(t *testing.T) {
	t.Parallel()
	type write struct{ path, body, key string }
	long := strings.Repeat("x", maxBody+1)
	for name, c := range map[string]struct {
		keys          Keys
		first, second write
		want          *Repeat
	}{
		"no key":               {Keys{}, write{"/lost", "a", ""}, write{"/lost", "a", ""}, &Repeat{1, true, false}},
		"another key":          {Keys{}, write{"/lost", "a", "1"}, write{"/lost", "a", "2"}, &Repeat{1, true, true}},
		"after a success":      {Keys{}, write{"/", "a", "1"}, write{"/", "a", "2"}, &Repeat{1, false, true}},
		"spelled anew":         {Keys{}, write{"/lost", `{"a":1,"b":2}`, ""}, write{"/lost", `{"b":2, "a":1}`, ""}, &Repeat{1, true, false}},
		"long, spelled anew":   {Keys{}, write{"/lost", `["` + long[:2*cheapBody] + `"]`, ""}, write{"/lost", `[ "` + long[:2*cheapBody] + `"]`, ""}, &Repeat{1, true, false}},
		"too long to keep":     {Keys{}, write{"/", long, ""}, write{"/", long, ""}, &Repeat{1, false, false}},
		"another body key":     {Keys{Path: "o.k"}, write{"/", `{"o":{"k":"1"}}`, ""}, write{"/", `{"o":{"k":"2"}}`, ""}, &Repeat{1, false, true}},
		"the same body key":    {Keys{Path: "k"}, write{"/", "a=1&k=1", ""}, write{"/", "a=1&k=1", ""}, nil},
		"the same key":         {Keys{}, write{"/lost", "a", "1"}, write{"/lost", "a", "1"}, nil},
		"another body":         {Keys{}, write{"/lost", "a", ""}, write{"/lost", "b", ""}, nil},
		"another long body":    {Keys{}, write{"/lost", long + "a", ""}, write{"/lost", long + "b", ""}, nil},
		"another query":        {Keys{}, write{"/?n=1", "a", ""}, write{"/?n=2", "a", ""}, nil},
		"the first is refused": {Keys{}, write{"/refuse", "a", ""}, write{"/refuse", "a", ""}, nil},
	} {
		p := faults(1, "/lost", "{kind: reset}")
		draw := p.Treat
		p.Treat = func(e *Exchange, r *http.Request) Treatment {
			if e.N > 1 {
				return Treatment{}
			}
			return draw(e, r)
		}
		p.Keys = c.keys
		var refused atomic.Bool
		g := start(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/refuse" && !refused.Swap(true) {
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			created(w, r)
		}, p)
		g.post(c.first.path, c.first.body, "Idempotency-Key", c.first.key)
		_, line := g.post(c.second.path, c.second.body, "Idempotency-Key", c.second.key)
		if got := line.Repeat; (got == nil) != (c.want == nil) || (got != nil && *got != *c.want) {
			t.Errorf("%s: %s", name, line)
		}
	}
}

func TestAWriteWithNoBodyIsNeverResent(t *testing.T) {
	t.Parallel()
	g := start(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/dies" {
			panic(http.ErrAbortHandler)
		}
	}, &Proxy{})
	g.post("/leaves-a-connection", "{}")
	if answer, line := g.post("/dies", "", "Idempotency-Key", "k"); !strings.HasPrefix(answer, "502") || g.handled.Load() != 2 || !line.Forwarded {
		t.Errorf("%q, after %d arrivals: %s", answer, g.handled.Load(), line)
	}
}

func TestAnUpstreamThatIsDownIsNamedAndGetsNoWrite(t *testing.T) {
	t.Parallel()
	g := start(t, created, &Proxy{Next: must(NewUpstream("http://127.0.0.1:1", false))})
	g.post("/", "{}")
	if answer, line := g.post("/", "{}"); !strings.HasPrefix(answer, "502") || !strings.Contains(line.UpstreamError, "refused") || line.Forwarded || line.Repeat != nil {
		t.Errorf("%q: %s", answer, line)
	}
}

func TestARequestThatNamesAnotherHostStillGoesToTheUpstream(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other server was called") }))
	defer other.Close()
	g := start(t, created, &Proxy{})
	for request, want := range map[string]int{"GET " + other.URL + "/": http.StatusCreated, "CONNECT " + other.Listener.Addr().String(): http.StatusMethodNotAllowed} {
		_, reader := g.raw(request + " HTTP/1.1\r\nHost: " + other.Listener.Addr().String() + "\r\n\r\n")
		response := must(http.ReadResponse(reader, nil)) //nolint:bodyclose // the linter does not see through must
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("%s: %s", request, response.Status)
		}
	}
}

func TestStoppingEndsARequestThatAFaultHolds(t *testing.T) {
	t.Parallel()
	arrived := make(chan struct{})
	g := start(t, func(http.ResponseWriter, *http.Request) { close(arrived) }, faults(1, "GET", "{kind: drop-response}"))
	g.raw("GET / HTTP/1.1\r\nHost: x\r\n\r\n")
	<-arrived
	g.stop()
	if line := (<-g.done).Line(); line.Outcome != "proxy-stopped" {
		t.Error(line)
	}
}
