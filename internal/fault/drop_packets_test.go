package fault_test

import (
	"net"
	"testing"

	"github.com/retrylab/retrylab/internal/fault"
)

func TestDropPacketsLosesTheDrawnDatagramsBothWaysAndCountsThem(t *testing.T) {
	t.Parallel()
	peer, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer peer.Close()
	plain, err := new(net.Dialer).DialContext(t.Context(), "udp", peer.LocalAddr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer plain.Close()
	everyOther := false
	socket := fault.DropPackets.Descriptor().Action.(fault.InSocket).Wrap(plain, func() bool { everyOther = !everyOther; return everyOther })
	for _, datagram := range []string{"lost", "kept"} {
		_, _ = socket.Write([]byte(datagram))
		_, _ = peer.WriteTo([]byte(datagram), plain.LocalAddr())
	}
	sent, received := make([]byte, 4), make([]byte, 4)
	_, _, _ = peer.ReadFrom(sent)
	_, _ = socket.Read(received)
	if lost := socket.(interface{ PacketsLost() int }).PacketsLost(); string(sent) != "kept" || string(received) != "kept" || lost != 2 {
		t.Errorf("sent %q, received %q, and counted %d losses", sent, received, lost)
	}
}
