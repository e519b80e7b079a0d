//go:build compose

package compose

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// deadProxy is on each container's own loopback, where nothing listens. So whatever is sent through it fails.
const deadProxy = "http://127.0.0.1:9"

// putBehindADeadProxy gives Compose a Docker configuration of its own. Docker's address and the
// folder of the Compose plugin are carried over from the usual one.
func (s *stack) putBehindADeadProxy(t *testing.T) {
	t.Helper()
	usual := cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join(os.Getenv("HOME"), ".docker"))
	host := run(t, "docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
	config := fmt.Sprintf(`{"proxies": {"default": {"httpProxy": %[1]q, "httpsProxy": %[1]q, "noProxy": "intranet.example"}}, "cliPluginsExtraDirs": [%[2]q]}`,
		deadProxy, filepath.Join(usual, "cli-plugins"))
	must(t, os.WriteFile(filepath.Join(s.dockerConfig, "config.json"), []byte(config), 0o600))
	s.variables = append(s.variables, "DOCKER_CONFIG="+s.dockerConfig, "DOCKER_HOST="+host, "DOCKER_CONTEXT=")
}

func (s *stack) startedBehindTheProxy(t *testing.T) {
	for _, service := range services {
		if variables := s.inspect(t, service, "{{.Config.Env}}"); !strings.Contains(variables, "http_proxy="+deadProxy) {
			t.Errorf("%s was given no proxy: %s", service, variables)
		}
	}
	s.containersAreSound(t)
}
