package main

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"

	"github.com/retrylab/retrylab/internal/server/serve"
	"github.com/retrylab/retrylab/lab"
)

// printAddresses writes all at once, so that the lines stay together at the end of a shared log.
func (c *labCmd) printAddresses(out io.Writer, bound net.Addr, config lab.Config) {
	var text strings.Builder
	line := func(what, url string) {
		if url != "" {
			fmt.Fprintf(&text, "  %-10s %s\n", what, url)
		}
	}
	fmt.Fprintf(&text, "retrylab is playing %s. Ctrl-C stops it.\n\n", config.Scenario.Name)
	if services := config.System.Stack; services != nil {
		line("Gateway", strings.TrimSpace(services.Gateway+"  "+services.GatewayTLS))
	}
	page := cmp.Or(c.PublicURL.base(), serve.LocalURL("http", bound.String()))
	line("Lab", page)
	if c.Share && c.PublicURL == "" {
		for _, address := range networkAddresses(bound) {
			line("Audience", "http://"+address.String())
		}
	}
	line("Jaeger", config.Jaeger)
	line("Grafana", config.Grafana)
	if c.Share {
		line("Presenter", page+"/?key="+config.Key)
	}
	fmt.Fprint(out, text.String())
}

// address is the best guess at where other people find the page.
func (c *labCmd) address(bound net.Addr) string {
	if network := networkAddresses(bound); c.Share && c.PublicURL == "" && len(network) > 0 {
		return "http://" + network[0].String()
	}
	return cmp.Or(c.PublicURL.base(), serve.LocalURL("http", bound.String()))
}

// networkAddresses lists the IPv4 addresses at which other machines may reach a listener that is
// bound to every interface.
func networkAddresses(bound net.Addr) (found []netip.AddrPort) {
	listening, err := netip.ParseAddrPort(bound.String())
	if err != nil || !listening.Addr().IsUnspecified() {
		return nil
	}
	interfaces, _ := net.InterfaceAddrs() // without them there is only less to print
	for _, address := range interfaces {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil && prefix.Addr().Is4() && prefix.Addr().IsGlobalUnicast() {
			found = append(found, netip.AddrPortFrom(prefix.Addr(), listening.Port()))
		}
	}
	return found
}
