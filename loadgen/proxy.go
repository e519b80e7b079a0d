package loadgen

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"

	"github.com/retrylab/retrylab/internal/report"
)

// reachProxy tells a proxy that is not running from one that refuses the load. It only connects,
// since a proxy need forward nothing but orders.
func (l *laneRound) reachProxy(ctx context.Context) error {
	via := l.settings.Client.Via
	if via == "" {
		return nil
	}
	proxy, err := url.Parse(via)
	if err != nil {
		return err
	}
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), proxy.Scheme)))
	if err != nil {
		return fmt.Errorf("lane %s goes via %s, but no proxy is running there (%w); start yours, and have it forward to the address that --gateway-listen gives the gateway", l.name, via, err)
	}
	return connection.Close()
}

func (l *laneRound) warnOfProxy(lane report.Lane) {
	if via := l.settings.Client.Via; via != "" && lane.Attempts > 0 && lane.Arrivals.Gateway == 0 && len(l.spoiled) == 0 {
		l.proxyBroken = true
		l.warn("nothing that was sent via %s reached the gateway at %s; the proxy must forward there, with the Authorization header, and --gateway-listen fixes that address", via, l.auditor.urls.Gateway)
	}
}
