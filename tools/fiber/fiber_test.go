package fiber

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofiber/fiber/v3"
	"github.com/gofiber/fiber/v3/middleware/idempotency"
)

const (
	keyHeader = "X-Idempotency-Key"
	order     = `{"amount": {"currency": "EUR", "value": 1200}}`
)

// A shop has the middleware, with its defaults, in front of two handlers.
type shop struct {
	url      string
	payments string // the address that it calls
	rows     string // a file with a line for each order and refund

	mu      sync.Mutex
	numbers map[string]int
}

func openShop(t *testing.T) *shop {
	t.Helper()
	s := &shop{rows: writeFile(t, ""), numbers: map[string]int{}}
	reserved, listener := listen(t), listen(t)
	reserved.Close()
	s.payments, s.url = reserved.Addr().String(), "http://"+listener.Addr().String()

	app := fiber.New()
	app.Use(idempotency.New())
	app.Post("/orders", s.order)
	app.Post("/refunds", func(c fiber.Ctx) error { return s.commit(c, "refund") })
	go app.Listener(listener, fiber.ListenConfig{DisableStartupMessage: true}) //nolint:errcheck // every request would fail
	t.Cleanup(func() { _ = app.Shutdown() })
	return s
}

// order commits, and then charges under the request's own key.
func (s *shop) order(c fiber.Ctx) error {
	if !strings.Contains(string(c.Body()), "amount") {
		return fiber.ErrBadRequest
	}
	if err := s.commit(c, "order"); err != nil {
		return err
	}
	charge, err := http.NewRequest(http.MethodPost, "http://"+s.payments+"/charges", strings.NewReader(string(c.Body())))
	if err != nil {
		return err
	}
	charge.Header.Set("Idempotency-Key", strings.Clone(c.Get(keyHeader)))
	response, err := http.DefaultClient.Do(charge)
	if err != nil {
		return fiber.ErrBadGateway
	}
	return response.Body.Close()
}

func (s *shop) commit(c fiber.Ctx, kind string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, err := os.OpenFile(s.rows, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := fmt.Fprintln(file, kind, c.Get(keyHeader)); err != nil {
		return err
	}
	s.numbers[kind]++
	return c.Status(http.StatusCreated).JSON(fiber.Map{"id": s.numbers[kind]})
}

func TestTheMiddlewareFailsThreeProbes(t *testing.T) {
	s, binary := openShop(t), filepath.Join(t.TempDir(), "retrylab")
	if output, err := exec.Command("go", "build", "-C", "../..", "-o", binary, "./cmd/retrylab").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	payments := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer payments.Close()
	check := exec.CommandContext(t.Context(), binary, "check", s.url+"/orders", "--json", "--timeout", "1m", "--key-header", keyHeader,
		"--body", writeFile(t, order), "--invalid-body", writeFile(t, "{}"), "--other-url", "/refunds",
		"--listen", s.payments, "--upstream", payments.URL, "--count-cmd", fmt.Sprintf("wc -l <'%s'", s.rows))
	output, _ := check.Output()
	var report struct {
		Probes []struct{ Name, Verdict, Detail string }
	}
	if err := json.Unmarshal(output, &report); err != nil || check.ProcessState.ExitCode() != 1 {
		t.Fatalf("%v, %v\n%s", check.ProcessState, err, output)
	}

	verdicts, details := map[string]string{}, map[string]string{}
	for _, p := range report.Probes {
		verdicts[p.Name], details[p.Name] = p.Verdict, p.Detail
		t.Logf("%s: %s: %s", p.Name, p.Verdict, p.Detail)
	}
	want := map[string]string{
		"changed-body": "fail", "other-operation": "fail", "downstream-fails": "fail", "other-user": "skipped",
		"repeat": "pass", "new-key": "pass", "reordered-json": "pass", "concurrent": "pass", "hang-up": "pass", "stored-refusal": "pass",
	}
	if !maps.Equal(verdicts, want) {
		t.Errorf("got %v, want %v", verdicts, want)
	}
	for probe, reason := range map[string]string{
		"changed-body":     `"amount.value" raised by 1 got 201`,
		"other-operation":  "the first operation's answer",
		"downstream-fails": "The work was done again",
	} {
		if !strings.Contains(details[probe], reason) {
			t.Errorf("%s does not say %q", probe, reason)
		}
	}

	// The shop's own rows bear the verdicts out: no refund was made, and one key made two orders.
	rows, err := os.ReadFile(s.rows)
	lines, distinct := 0, map[string]bool{}
	for line := range strings.Lines(string(rows)) {
		lines, distinct[line] = lines+1, true
	}
	if err != nil || strings.Contains(string(rows), "refund") || lines != len(distinct)+1 {
		t.Errorf("%v\n%s", err, rows)
	}
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
