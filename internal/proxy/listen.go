package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/retrylab/retrylab/internal/server/loopback"
	"github.com/retrylab/retrylab/internal/server/serve"
)

// CheckListen refuses an address that other machines could reach, and one at which the proxy would
// be its own upstream. An empty address stands for any free port.
func CheckListen(address string, next http.Handler) error {
	host, port, _ := net.SplitHostPort(address)
	if address != "" && !loopback.Is(host) {
		return fmt.Errorf("--listen must be a loopback address, such as 127.0.0.1:%s: whoever reaches it can write to the upstream", cmp.Or(port, "9001"))
	}
	if u, ok := next.(*Upstream); ok && port != "" && port == u.url.Port() && loopback.Is(u.url.Hostname()) {
		return errors.New("--listen and --upstream have the same port, so the proxy would call itself")
	}
	return nil
}

// Listen binds an address that CheckListen has accepted.
func Listen(address string) (net.Listener, error) {
	return serve.Listen("--listen", cmp.Or(address, "127.0.0.1:0"))
}
