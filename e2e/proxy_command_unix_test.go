//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// startProxy returns the proxy's URL, and a function that stops it and returns what it printed.
func startProxy(t *testing.T, cmd *exec.Cmd) (url string, stop func() string) {
	printed := &logBuffer{}
	cmd.Stdout, cmd.Stderr = printed, printed
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return awaitStart(t, "the proxy listens", regexp.MustCompile(`Listening on (\S+),`), printed, printed)[1], func() string {
		_ = cmd.Process.Signal(os.Interrupt)
		if err := cmd.Wait(); err != nil {
			t.Error(err)
		}
		checkLog(t, printed.String())
		return printed.String()
	}
}

func TestTheProxyReportsARepeatedWriteAndExportsItsSpans(t *testing.T) {
	t.Parallel()
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }))
	defer upstream.Close()
	exported := &logBuffer{}
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(exported, r.Body) }))
	defer collector.Close()
	cmd := command(t, "proxy", "--json", "--upstream", upstream.URL, "--listen", "127.0.0.1:0", "--match", "POST /charges", "--fault", "{kind: status, status: 502, handled: true}")
	cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
	url, stop := startProxy(t, cmd)
	for range 2 {
		must(http.Post(url+"/charges?token=s3cret", "text/plain", strings.NewReader("s3cret")))(t).Body.Close() //nolint:bodyclose // the linter does not see through must
	}
	printed := stop()
	wantText(t, printed, `"faults":["status"],"forwarded":true,"upstream_status":200,"outcome":"answered","status":502`, `"repeat":{"of":1,"in_doubt":true,"new_key":false}`, "2 requests; 2 met a fault; 1 write reached")
	wantText(t, exported.String(), "retrylab-proxy", "retrylab.proxy.repeat_of")
	if strings.Contains(printed+exported.String(), "s3cret") {
		t.Error("a secret was printed or exported")
	}
}

// It takes the cores, and so runs alone.
func TestTheProxyStreamsAGibibyteInLittleMemory(t *testing.T) {
	if runtime.GOOS != "linux" || raceDetector() {
		t.Skip("it reads Linux's peak of memory, which the race detector multiplies")
	}
	const size, limit = 1 << 30, 64 << 20
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex()
		_, _ = io.Copy(w, r.Body)
	}))
	defer upstream.Close()
	cmd := command(t, "proxy", "--upstream", upstream.URL, "--listen", "127.0.0.1:0")
	url, stop := startProxy(t, cmd)
	defer stop()
	zeros := must(os.Open("/dev/zero"))(t)
	defer zeros.Close()
	response := must(http.Post(url, "application/octet-stream", io.LimitReader(zeros, size)))(t) //nolint:bodyclose // the linter does not see through must
	defer response.Body.Close()
	n := must(io.Copy(io.Discard, response.Body))(t)
	var peakKiB int
	_, line, _ := bytes.Cut(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)))(t), []byte("VmHWM:"))
	must(fmt.Sscan(string(line), &peakKiB))(t)
	if t.Logf("peak %d KiB", peakKiB); n != size || peakKiB<<10 > limit {
		t.Errorf("%d bytes came back", n)
	}
}
