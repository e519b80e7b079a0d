package fault

import (
	"net"
	"sync/atomic"
)

// DropPackets loses datagrams, both ways, in the caller's UDP socket.
const DropPackets Kind = "drop-packets"

type dropPacketsAction struct{ noKeys }

func dropPackets() Descriptor {
	return Descriptor{Kind: DropPackets, Effect: "lost, both ways", Action: dropPacketsAction{}}
}

func (dropPacketsAction) Wrap(socket net.Conn, drawn func() bool) net.Conn {
	return &lossySocket{Conn: socket, drawn: drawn}
}

type lossySocket struct {
	net.Conn
	drawn func() bool
	lost  atomic.Int64
}

// PacketsLost is exact, where QUIC's own count lacks all that the other side sent.
func (s *lossySocket) PacketsLost() int { return int(s.lost.Load()) }

func (s *lossySocket) loses() bool {
	lost := s.drawn()
	if lost {
		s.lost.Add(1)
	}
	return lost
}

func (s *lossySocket) Write(p []byte) (int, error) {
	if s.loses() {
		return len(p), nil
	}
	return s.Conn.Write(p)
}

func (s *lossySocket) Read(p []byte) (int, error) {
	for {
		if n, err := s.Conn.Read(p); err != nil || !s.loses() {
			return n, err
		}
	}
}
