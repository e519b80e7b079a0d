package serve

import (
	"errors"

	"golang.org/x/sys/windows"
)

// OutOfSockets reports whether an accept or a dial failed for want of sockets or ports. Winsock has
// codes of its own, and never returns those that package syscall names as on Unix.
func OutOfSockets(err error) bool {
	return errors.Is(err, windows.WSAEMFILE) || errors.Is(err, windows.WSAENOBUFS) || errors.Is(err, windows.WSAEADDRINUSE)
}
