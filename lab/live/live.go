// Package live sends the latest state of a page to all who watch it, as server-sent events.
// A frame is encoded and compressed once, however many watch, and a slow viewer only skips frames.
package live

import (
	"bytes"
	"compress/flate"
	"context"
	"html/template"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/retrylab/retrylab/internal/server/serve"
)

const (
	// MaxViewers is the most that one stream serves.
	MaxViewers = 1000
	gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
)

// Stream is one page's frames. Serve it with serve.Run.
type Stream struct {
	// stallLimit is how long a viewer may take over one frame before it is dropped.
	stallLimit time.Duration
	viewers    atomic.Int32
	latest     atomic.Pointer[frame]

	mu       sync.Mutex // of publishers
	deflater *flate.Writer
}

type frame struct {
	html template.HTML
	// deflated refers to no earlier frame and ends on a byte, so any frames in a row are a valid stream.
	plain, deflated []byte
	replaced        chan struct{}
}

// New makes a stream with no frame yet.
func New() *Stream {
	s := NewPlain()
	s.deflater, _ = flate.NewWriter(nil, flate.BestSpeed) // fails only for an unknown level
	return s
}

// NewPlain makes a stream that does not compress, for one of many small pages: a compressor takes
// about a megabyte.
func NewPlain() *Stream {
	s := &Stream{stallLimit: 10 * time.Second}
	s.latest.Store(&frame{replaced: make(chan struct{})})
	return s
}

// Publish makes html the latest frame, unless it is that already. It waits for no viewer.
func (s *Stream) Publish(html template.HTML) {
	plain := []byte("data: ")
	plain = append(plain, strings.NewReplacer("\r\n", "\ndata: ", "\r", "\ndata: ", "\n", "\ndata: ").Replace(string(html))...)
	plain = append(plain, "\n\n"...)
	s.mu.Lock()
	defer s.mu.Unlock()
	if html == s.latest.Load().html {
		return
	}
	var deflated bytes.Buffer
	if s.deflater != nil {
		s.deflater.Reset(&deflated)
		_, _ = s.deflater.Write(plain) // a buffer takes everything
		_ = s.deflater.Flush()
	}
	close(s.latest.Swap(&frame{html, plain, deflated.Bytes(), make(chan struct{})}).replaced)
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
	zipped := s.deflater != nil && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip")
	if zipped {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write([]byte(gzipHeader)) // a failure shows at the next write
	}
	for {
		latest := s.latest.Load()
		content := latest.plain
		if zipped {
			content = latest.deflated
		}
		_ = control.SetWriteDeadline(time.Now().Add(s.stallLimit)) // every server of ours supports it
		if _, err := w.Write(content); err != nil || control.Flush() != nil {
			return
		}
		_ = control.SetWriteDeadline(time.Time{})
		if !await(r.Context(), stopping, latest.replaced) {
			// The compressed stream has no proper end, and a browser connects again either way.
			panic(http.ErrAbortHandler)
		}
	}
}

func await(viewer, server context.Context, replaced <-chan struct{}) bool {
	select {
	case <-replaced:
		return true
	case <-viewer.Done():
	case <-server.Done():
	}
	return false
}
