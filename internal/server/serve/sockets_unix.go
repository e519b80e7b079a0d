//go:build unix

package serve

import (
	"errors"
	"syscall"
)

// OutOfSockets reports whether an accept or a dial failed for want of file descriptors or ports.
func OutOfSockets(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.EADDRNOTAVAIL)
}
