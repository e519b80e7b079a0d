package live

import (
	"bufio"
	"context"
	"fmt"
	"html/template"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/server/serve"
)

func listen(t *testing.T, s *Stream) (address string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	serving.Go(func() { _ = serve.Run(t.Context(), s, slog.Default(), listener) })
	t.Cleanup(serving.Wait)
	return listener.Addr().String()
}

// watch returns a function that reads the next frame.
func watch(t *testing.T, address string, zipped bool) (next func() string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address, nil)
	response, err := (&http.Transport{DisableCompression: !zipped}).RoundTrip(request)
	if err != nil || response.Uncompressed != zipped {
		t.Fatalf("%+v, %v", response, err)
	}
	t.Cleanup(func() { _ = response.Body.Close() })
	reader := bufio.NewReader(response.Body)
	return func() string {
		var lines []string
		for {
			line, err := reader.ReadString('\n')
			if err != nil {
				t.Fatal(err)
			}
			if line == "\n" {
				return strings.Join(lines, "\n")
			}
			data, ok := strings.CutPrefix(line, "data: ")
			if !ok {
				t.Fatalf("%q is not data", line)
			}
			lines = append(lines, strings.TrimSuffix(data, "\n"))
		}
	}
}

func TestAViewerGetsTheLatestFrameAndEachLaterOneWhateverItsText(t *testing.T) {
	for _, zipped := range []bool{false, true} {
		s := New()
		s.Publish("old")
		s.Publish("latest")
		next := watch(t, listen(t, s), zipped)
		if got := next(); got != "latest" {
			t.Errorf("the first frame is %q", got)
		}
		s.Publish("latest")
		s.Publish("a\n\nevent: b\r\n\rc 書")
		if got := next(); got != "a\n\nevent: b\n\nc 書" {
			t.Errorf("the second frame is %q", got)
		}
	}
}

func TestAStalledViewerHoldsUpNobodyAndIsDropped(t *testing.T) {
	s := New()
	s.stallLimit = 2 * time.Second
	address := listen(t, s)
	stalled, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer stalled.Close()
	fmt.Fprint(stalled, "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
	for s.viewers.Load() == 0 {
		time.Sleep(time.Millisecond)
	}
	next := watch(t, address, true)
	// Each frame must reach the good viewer before the next is sent, while the other's buffers fill.
	for n := 0; s.viewers.Load() == 2; n++ {
		frame := fmt.Sprint(n, strings.Repeat("x", 1<<20))
		s.Publish(template.HTML(frame))
		if next() != frame {
			t.Fatalf("frame %d did not arrive", n)
		}
	}
	s.Publish("still here")
	if got := next(); got != "still here" {
		t.Errorf("the good viewer got %.20q", got)
	}
}

func TestAViewerBeyondTheLimitIsRefused(t *testing.T) {
	s := New()
	s.viewers.Store(MaxViewers)
	response, err := http.Get("http://" + listen(t, s))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusServiceUnavailable {
		t.Error(response.Status)
	}
}
