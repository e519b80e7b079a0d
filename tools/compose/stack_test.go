//go:build compose

package compose

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// patience bounds a wait. It is generous because the machine may be busy.
const patience = 2 * time.Minute

// services are those of compose.yaml but Grafana, of which there is no stand-in.
var services = []string{"loadgen", "gateway", "orders", "payments", "collector", "jaeger", "prometheus"}

// A stack is compose.yaml under a project name, an image name and ports of its own.
type stack struct {
	project                                       string
	dockerConfig                                  string // a folder, which must outlast the clean-up that uses it
	variables                                     []string
	page, gateway, gatewayTLS, jaeger, prometheus string // base URLs
}

// newStack builds the image. When the test ends it removes the image and all that the stack made.
func newStack(t *testing.T) *stack {
	t.Helper()
	s := &stack{project: "retrylab-test-" + randomWord(), dockerConfig: t.TempDir()}
	s.variables = []string{"RETRYLAB_IMAGE=" + s.project, "SHARE_IP=", "GRAFANA_PORT=", "COMPOSE_HTTP_TIMEOUT=300"}
	s.choosePorts(t)
	s.compose(t, "build")
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.compose(t, "ps"), s.compose(t, "logs", "--no-color", "--tail=40"))
		}
		s.compose(t, "down", "--volumes", "--timeout=1")
		run(t, "docker", "rmi", "--no-prune", s.project)
	})
	return s
}

func randomWord() string {
	return strings.ToLower(rand.Text()[:8])
}

func (s *stack) choosePorts(t *testing.T) {
	t.Helper()
	for variable, url := range map[string]*string{
		"PAGE_PORT": &s.page, "GATEWAY_PORT": &s.gateway, "GATEWAY_TLS_PORT": &s.gatewayTLS,
		"JAEGER_PORT": &s.jaeger, "PROMETHEUS_PORT": &s.prometheus,
	} {
		// All stay open until the last is chosen, so that no two are the same.
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		port := listener.Addr().(*net.TCPAddr).Port
		s.variables = append(s.variables, fmt.Sprintf("%s=%d", variable, port))
		*url = fmt.Sprintf("http://localhost:%d", port)
	}
	s.gatewayTLS = strings.Replace(s.gatewayTLS, "http:", "https:", 1)
}

// up starts the lab and so all that it depends on, and waits until the page answers.
func (s *stack) up(t *testing.T) {
	t.Helper()
	s.compose(t, "up", "--detach", "loadgen")
	eventually(t, "the page answers", func() error {
		_, err := get(s.page + "/health")
		return err
	})
}

func (s *stack) compose(t *testing.T, args ...string) string {
	t.Helper()
	command := strings.Fields(cmp.Or(os.Getenv("COMPOSE"), "docker compose"))
	command = append(command, "--file", root+"/compose.yaml", "--project-name", s.project)
	return runWith(t, s.variables, append(command, args...))
}

// container returns the id of a service's container.
func (s *stack) container(t *testing.T, service string) string {
	t.Helper()
	return s.compose(t, "ps", "--quiet", service)
}

func (s *stack) inspect(t *testing.T, service, template string) string {
	t.Helper()
	return run(t, "docker", "inspect", "--format", template, s.container(t, service))
}

func run(t *testing.T, command ...string) string {
	t.Helper()
	return runWith(t, nil, command)
}

// runWith returns a command's trimmed output, and ends the test if it fails.
func runWith(t *testing.T, variables, command []string) string {
	t.Helper()
	// Not the test's context, which has ended by the time of the clean-up.
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env, cmd.Stderr = append(os.Environ(), variables...), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", strings.Join(command, " "), err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(500 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waited %s until %s: %v", patience, what, err)
		}
	}
}

// send returns the body of a 2xx answer, or else an error. Headers are given as name, value.
func send(method, url, body string, headers ...string) ([]byte, error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := (&http.Client{Timeout: 20 * time.Second}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		err = fmt.Errorf("%s %s: %s: %s", method, url, response.Status, answer)
	}
	return answer, err
}

func get(url string, headers ...string) ([]byte, error) {
	return send(http.MethodGet, url, "", headers...)
}

func getJSON[T any](url string, headers ...string) (value T, err error) {
	answer, err := get(url, headers...)
	if err != nil {
		return value, err
	}
	err = json.Unmarshal(answer, &value)
	return value, err
}
