package serve

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"testing"
	"time"
)

func TestARefusalReachesACallerThatIsStillWritingOnAConnectionThatCloses(t *testing.T) {
	t.Parallel()
	listener, err := Listen("--listen", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	refuse := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // as the proxy does
		w.WriteHeader(http.StatusUnauthorized)
	})
	go func() { ended <- Run(ctx, refuse, slog.New(slog.DiscardHandler), listener) }()
	defer func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}()

	// The first body is more than the server buffers, so that bytes are unread when it answers.
	for rest, body := range map[string]int{"Case: writing\r\n": 16 << 10, "Case: paused\r\n": 0, "Expect: 100-continue\r\n": 0} {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
		fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: a\r\nConnection: close\r\nContent-Length: 65536\r\n%s\r\n%*s", rest, body, "")
		answer := bufio.NewReader(conn)
		if status, err := answer.ReadString('\n'); status != "HTTP/1.1 401 Unauthorized\r\n" {
			t.Errorf("%q: got %q, %v", rest, status, err)
		}
		if _, err := io.Copy(io.Discard, answer); err != nil {
			t.Errorf("%q: the connection ended with %v", rest, err)
		}
		_ = conn.Close()
	}
}
