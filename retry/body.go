package retry

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"time"
)

const (
	maxReadAhead  = 64 << 10
	readAheadWait = 100 * time.Millisecond
)

// bufferBody reads a body that declares a small length into memory.
func bufferBody(resp *http.Response) error {
	if resp.Body == http.NoBody || resp.ContentLength <= 0 || resp.ContentLength > maxBuffered {
		return nil
	}
	content, err := io.ReadAll(resp.Body)
	_ = resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(content))
	return err
}

// readAhead reads the start of a failure's body, which frees the connection of a
// short one for the backoff. The body stays whole in case no retry follows. If it
// is slow, the reading goes on in the background, so that it cannot hold up a retry.
func readAhead(body io.ReadCloser) io.ReadCloser {
	b := &readAheadBody{ReadCloser: body, done: make(chan struct{})}
	go func() {
		defer close(b.done)
		_, b.err = io.CopyN(&b.start, body, maxReadAhead)
	}()
	select {
	case <-b.done:
	case <-time.After(readAheadWait):
	}
	return b
}

type readAheadBody struct {
	io.ReadCloser
	done  chan struct{} // closed once start and err are set
	start bytes.Buffer
	err   error // io.EOF if start is the whole body
}

func (b *readAheadBody) Read(p []byte) (int, error) {
	<-b.done
	switch {
	case b.start.Len() > 0:
		return b.start.Read(p)
	case b.err != nil:
		return 0, b.err
	default:
		return b.ReadCloser.Read(p)
	}
}

type cancelOnClose struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b *cancelOnClose) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}
