//go:build compose

package compose

import (
	"strings"
	"testing"
)

func (s *stack) speaksHTTP3(t *testing.T) {
	s.put(t, read(t, "scenarios/retransmit-or-retry.yaml"))
	s.awaitRounds(t, "retransmit-or-retry", 1)
	published := s.inspect(t, "gateway", "{{range index .NetworkSettings.Ports `18443/udp`}}:{{.HostPort}}{{end}}")
	if published == "" || !strings.HasSuffix(s.gatewayTLS, published) {
		t.Errorf("UDP is published at %q, and TCP at %s", published, s.gatewayTLS)
	}
}
