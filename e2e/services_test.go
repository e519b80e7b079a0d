package e2e

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
)

// logBuffer is a running process's output.
type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// service is one service, started as a user would start it.
type service struct {
	url, tlsURL string
	cmd         *exec.Cmd
	log         *logBuffer
	// kill ends the process at once, and waits for it.
	kill func()
}

// startService runs a service on a free port, unless args name one, until the test ends.
func startService(t testing.TB, name, data string, args ...string) *service {
	t.Helper()
	return startListening(t, command(t, append([]string{name, "--data", data, "--listen", "127.0.0.1:0"}, args...)...))
}

func startListening(t testing.TB, cmd *exec.Cmd) *service {
	t.Helper()
	s := &service{cmd: cmd, log: &logBuffer{}}
	cmd.Stderr = s.log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	s.kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		checkLog(t, s.log.String())
	})
	t.Cleanup(s.kill)
	listening := regexp.MustCompile(`msg=listening .*url=(\S+).*?(?: tls=(\S+).*)?\n`)
	found := awaitStart(t, "the service listens", listening, s.log, s.log)
	s.url, s.tlsURL = found[1], found[2]
	return s
}

// awaitStart returns the submatches of ready once out has it. It fails at once if log begins
// with the error of a process that could not start.
func awaitStart(t testing.TB, what string, ready *regexp.Regexp, out, log *logBuffer) []string {
	t.Helper()
	eventually(t, what, func() bool {
		if strings.HasPrefix(log.String(), "retrylab:") {
			t.Fatal(log)
		}
		return ready.MatchString(out.String())
	})
	return ready.FindStringSubmatch(out.String())
}

// services are a gateway and an order service on one data folder.
type services struct {
	data            string
	gateway, orders *service
}

func startShop(t testing.TB) services {
	t.Helper()
	s := services{data: t.TempDir()}
	s.orders = startService(t, "orders", s.data)
	s.gateway = startService(t, "gateway", s.data, "--orders", s.orders.url, "--tls-listen", "127.0.0.1:0")
	return s
}

func (s services) token(t testing.TB, tenant string) string {
	t.Helper()
	printed := retrylab(t, "token", tenant, "--data", s.data)
	if printed.status != 0 {
		t.Fatal(printed.stderr)
	}
	return strings.TrimSpace(printed.stdout)
}

// slowClaims is for a lane whose orders take that much work, under no deadline.
func slowClaims(work time.Duration) *lane.Claims {
	claims := &lane.Claims{Tenant: "round:slow", Expires: time.Now().Add(time.Hour), LaneID: "slow", Lane: "slow", Services: lane.Defaults().Services}
	claims.Orders.Deadline, claims.Orders.Work = 0, lane.Latency{P50: lane.Duration(work), P99: lane.Duration(work)}
	return claims
}

// awaitMetric waits until the service at url is up, and its metrics match pattern.
func awaitMetric(t testing.TB, url, pattern string) {
	t.Helper()
	series := regexp.MustCompile(pattern)
	eventually(t, "the metrics have "+pattern, func() bool {
		metrics, _ := caller{url: url, client: http.DefaultClient}.try("GET /metrics", "")
		return series.Match(metrics.Body)
	})
}

// caller is a user of the order API.
type caller struct {
	t          testing.TB
	url, token string
	client     *http.Client
}

func (s services) caller(t testing.TB, tenant string) caller {
	return caller{t, s.gateway.url, s.token(t, tenant), &http.Client{Timeout: time.Minute}}
}

// call sends a request such as "GET /ledger". headers are names and values in turn.
func (c caller) call(route, body string, headers ...string) shop.Answer {
	c.t.Helper()
	answer, err := c.try(route, body, headers...)
	if err != nil {
		c.t.Errorf("%s: %v", route, err)
	}
	return answer
}

func (c caller) try(route, body string, headers ...string) (shop.Answer, error) {
	method, target, _ := strings.Cut(route, " ")
	request, err := http.NewRequest(method, c.url+target, strings.NewReader(body))
	if err != nil {
		return shop.Answer{}, err
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := c.client.Do(request)
	if err != nil {
		return shop.Answer{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return shop.AnswerOf(response, content), err
}

func (c caller) place(key, body string) shop.Answer {
	c.t.Helper()
	return c.call(shop.PlaceOrder, body, shop.HeaderKey, key)
}

func (c caller) ledger() shop.Ledger {
	c.t.Helper()
	return decode[shop.Ledger](c.t, c.call(shop.GetLedger, ""), http.StatusOK)
}

// decode reads an answer that must have the given status.
func decode[T any](t testing.TB, answer shop.Answer, status int) (value T) {
	t.Helper()
	if err := json.Unmarshal(answer.Body, &value); err != nil || answer.Status != status {
		t.Fatalf("want status %d, got %d: %s (%v)", status, answer.Status, answer.Body, err)
	}
	return value
}

// wantProblem checks a refusal, and that its detail mentions a word.
func wantProblem(t testing.TB, answer shop.Answer, status int, code shop.Code, mentions string) {
	t.Helper()
	problem := decode[shop.Problem](t, answer, status)
	if answer.ContentType != "application/problem+json" || problem.Code != code || problem.Status != status || !strings.Contains(problem.Detail, mentions) {
		t.Errorf("want %s that mentions %q, got %s: %s", code, mentions, answer.ContentType, answer.Body)
	}
}

// freeAddress is for a flag whose port the test must know beforehand. A connection to the port stays
// open until the test ends: the system then gives the port to nobody who asks for a free one, yet
// lets a server listen on it by number.
func freeAddress(t testing.TB) string {
	t.Helper()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	address := listener.Addr().String()
	dialed, accepted := must(net.Dial("tcp", address))(t), must(listener.Accept())(t)
	t.Cleanup(func() { _, _ = dialed.Close(), accepted.Close() })
	return address
}
