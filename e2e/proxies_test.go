//go:build external && unix

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// retryingProxy stands between the client and the gateway.
type retryingProxy struct{ address, gateway string }

// example copies a file of examples/nginx, with the proxy's free ports.
func (p retryingProxy) example(t *testing.T, name string) string {
	text := string(must(os.ReadFile(examples + "nginx/" + name))(t))
	return writeFile(t, name, strings.NewReplacer("127.0.0.1:18090", p.gateway, "127.0.0.1:18091", p.address).Replace(text))
}

func (p retryingProxy) start(t *testing.T, program string, args ...string) {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr, cmd.WaitDelay = os.Stderr, time.Minute
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // a kill would leave its worker
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	eventually(t, program+" listens", func() bool {
		connection, err := net.Dial("tcp", p.address)
		return err == nil && connection.Close() == nil
	})
}

func startNginx(t *testing.T) retryingProxy {
	p := retryingProxy{freeAddress(t), freeAddress(t)}
	p.start(t, "nginx", "-p", t.TempDir(), "-e", "stderr", "-c", p.example(t, "nginx.conf"))
	return p
}

// wantRescue loses 30% of 200 requests. The proxy must confirm from least to most of them, as a client with as many tries must.
func (p retryingProxy) wantRescue(t *testing.T, tries, least, most int) {
	r := playText(t, fmt.Sprintf(`
load: {rate: 50, duration: 4s}
faults: [{at: orders, kind: drop-request, probability: 0.3}]
defaults: {client: {deadline: 10s}}
lanes:
  - {name: client, client: {attempts: %d, timeouts: {server: 1s}}}
  - {name: proxy, client: {via: "http://%s"}}
`, tries, p.address), "--gateway-listen", p.gateway)
	for _, lane := range r.Lanes {
		t.Logf("%s: %d confirmed", lane.Name, lane.Belief.Confirmed)
		if confirmed := lane.Belief.Confirmed; confirmed < least || confirmed > most {
			t.Errorf("lane %s confirmed %d, not %d to %d", lane.Name, confirmed, least, most)
		}
	}
}

func TestExternalNginxResendsWhatTheClientSentOnce(t *testing.T) {
	p := startNginx(t)
	ended := retrylab(t, "run", p.example(t, "proxy-retries.yaml"), "--gateway-listen", p.gateway)
	// The lanes have 40 attempts each, and the two behind nginx more arrivals.
	arrivals := regexp.MustCompile(`calls to the gateway +40( +(4[1-9]|[5-8]\d)){2}\n`)
	if ended.status != 0 || !arrivals.MatchString(ended.stdout) {
		t.Errorf("exit status %d\n%s%s", ended.status, ended.stdout, ended.stderr)
	}
}

func TestExternalNginxWithTwoTriesRescuesAsManyAsAClient(t *testing.T) {
	startNginx(t).wantRescue(t, 2, 172, 192) // 91% is 182
}

func TestExternalHAProxyWithFourTriesRescuesAsManyAsAClient(t *testing.T) {
	p := retryingProxy{freeAddress(t), freeAddress(t)}
	p.start(t, "haproxy", "-db", "-f", writeFile(t, "haproxy.cfg", fmt.Sprintf(`
global
  maxconn 400
listen gateway
  mode http
  bind %s
  timeout connect 1s
  timeout client 30s
  timeout server 1s
  option http-buffer-request
  retries 3
  retry-on all-retryable-errors
  server gateway %s
`, p.address, p.gateway)))
	p.wantRescue(t, 4, 195, 200) // 99.2% is 198
}
