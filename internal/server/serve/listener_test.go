package serve

import (
	"errors"
	"io"
	"net"
	"testing"
)

func TestAConnectionBeyondTheLimitIsClosedAndCountedUntilAPlaceIsFree(t *testing.T) {
	t.Parallel()
	listener, err := Listen("--listen", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	listener.limit = 1
	accepted := make(chan net.Conn)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			accepted <- conn
		}
	}()
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	for refusals := 1; refusals <= 2; refusals++ {
		dial()
		held := <-accepted
		if _, err := dial().Read(make([]byte, 1)); !errors.Is(err, io.EOF) || listener.Refused() != refusals {
			t.Fatalf("the connection beyond the limit read %v, and %d were refused", err, listener.Refused())
		}
		_, _ = held.Close(), held.Close() // net/http closes some twice, which must free one place
	}
}
