// Package live sends the latest state of a page to all who watch it, as server-sent events.
// A frame is encoded once, however many watch, and a slow viewer only skips frames.
package live

import (
	"compress/gzip"
	"errors"
	"html/template"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/retrylab/retrylab/internal/server/serve"
)

const (
	// MaxViewers is the most that one stream serves.
	MaxViewers = 1000
	// maxZipped viewers of a stream get it compressed. A compressor takes about a megabyte.
	maxZipped = 64
)

// Stream is one page's frames. Serve it with serve.Run.
type Stream struct {
	// stallLimit is how long a viewer may take over one frame before it is dropped.
	stallLimit time.Duration
	viewers    atomic.Int32
	latest     atomic.Pointer[frame]
	// compressors has a place for each viewer that gets gzip.
	compressors *semaphore.Weighted
	publishing  sync.Mutex
}

type frame struct {
	html     template.HTML
	event    []byte
	replaced chan struct{}
}

// New makes a stream with no frame yet.
func New() *Stream { return newStream(maxZipped) }

// NewPlain makes a stream that does not compress, for one of many small pages.
func NewPlain() *Stream { return newStream(0) }

func newStream(compressors int64) *Stream {
	s := &Stream{stallLimit: 10 * time.Second, compressors: semaphore.NewWeighted(compressors)}
	s.latest.Store(&frame{replaced: make(chan struct{})})
	return s
}

// Publish makes html the latest frame, unless it is that already. It waits for no viewer.
func (s *Stream) Publish(html template.HTML) {
	event := "data: " + strings.NewReplacer("\r\n", "\ndata: ", "\r", "\ndata: ", "\n", "\ndata: ").Replace(string(html)) + "\n\n"
	s.publishing.Lock()
	defer s.publishing.Unlock()
	if html != s.latest.Load().html {
		close(s.latest.Swap(&frame{html, []byte(event), make(chan struct{})}).replaced)
	}
}

// Latest returns the latest frame, with which a page can begin.
func (s *Stream) Latest() template.HTML { return s.latest.Load().html }

// ServeHTTP sends the latest frame and each later one, until the viewer leaves or stalls.
func (s *Stream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer s.viewers.Add(-1)
	if s.viewers.Add(1) > MaxViewers {
		http.Error(w, "the lab has as many viewers as it takes", http.StatusServiceUnavailable)
		return
	}
	control, stopping := http.NewResponseController(w), serve.Stopping(r)
	// The server's limit on reading a request would end the stream.
	_ = control.SetReadDeadline(time.Time{})
	w.Header().Set("Content-Type", "text/event-stream")
	out, flush := io.Writer(w), control.Flush
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") && s.compressors.TryAcquire(1) {
		defer s.compressors.Release(1)
		w.Header().Set("Content-Encoding", "gzip")
		zipper, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // fails only for an unknown level
		defer zipper.Close()
		out, flush = zipper, func() error { return errors.Join(zipper.Flush(), control.Flush()) }
	}
	for {
		latest := s.latest.Load()
		_ = control.SetWriteDeadline(time.Now().Add(s.stallLimit)) // every server of ours supports it
		if _, err := out.Write(latest.event); err != nil || flush() != nil {
			return
		}
		_ = control.SetWriteDeadline(time.Time{})
		select {
		case <-latest.replaced:
		case <-r.Context().Done():
			return
		case <-stopping.Done():
			return
		}
	}
}
