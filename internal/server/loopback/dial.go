package loopback

import (
	"errors"
	"net"
	"syscall"
)

// Only is a net.Dialer's Control. It covers a machine on which localhost resolves to somewhere else.
func Only(_, address string, _ syscall.RawConn) error {
	if host, _, _ := net.SplitHostPort(address); !Is(host) {
		return errors.New("not a loopback address, and --allow-remote is not given")
	}
	return nil
}
