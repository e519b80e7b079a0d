// Package loopback tells this machine's own hosts from all others.
package loopback

import (
	"net/netip"
	"strings"
)

// Is reports whether host, which has no port, is localhost or a loopback address. It goes by the
// spelling and asks no name server, whose answer someone else may choose.
func Is(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && address.IsLoopback())
}
