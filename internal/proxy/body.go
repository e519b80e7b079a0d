package proxy

import (
	"bytes"
	"hash/crc32"
	"io"
	"net/http"
	"sync"
)

const (
	// maxBody is the most of a request's body that is kept in memory.
	maxBody = 1 << 20
	// cheapBody is the most that is kept with no sign that it will be needed. A copy of more would
	// cost several times as much as forwarding it.
	cheapBody = 4 << 10
)

// bodyCopy keeps a request's body, or only a checksum of a long one, as it streams past.
type bodyCopy struct {
	source io.Reader
	ahead  bool
	limit  int64 // of content; set before the first read

	mu      sync.Mutex // the transport may still be reading after its round trip
	content []byte
	sum     checksum
	ended   bool
}

// checksum tells bodies apart at little cost. Two polynomials give 64 bits, and processors compute both.
type checksum struct {
	length           int64
	ieee, castagnoli uint32
}

func (c *checksum) add(p []byte) {
	c.length += int64(len(p))
	c.ieee = crc32.Update(c.ieee, crc32.IEEETable, p)
	c.castagnoli = crc32.Update(c.castagnoli, crc32.MakeTable(crc32.Castagnoli), p)
}

func (b *bodyCopy) attach(r *http.Request) {
	if b.limit, b.ended = cheapBody, r.ContentLength == 0; !b.ended {
		b.source, r.Body = r.Body, io.NopCloser(b) // the server closes its own
	}
}

func (b *bodyCopy) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sum.add(p[:n])
	if b.ended = b.ended || err == io.EOF; b.sum.length <= b.limit {
		b.content = append(b.content, p[:n]...)
	} else {
		b.content = nil
	}
	return n, err
}

// readAhead reads as much as can be kept, and leaves all of the body for the next reader.
func (b *bodyCopy) readAhead(r *http.Request) {
	if b.source == nil || b.ahead {
		return
	}
	b.ahead, b.limit = true, maxBody
	read, err := io.ReadAll(io.LimitReader(b, maxBody+1))
	if err != nil {
		panic(http.ErrAbortHandler) // the caller left, or its framing is broken
	}
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(read), b))
}

func (b *bodyCopy) bytes() (content []byte, whole bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.content, b.ended && b.sum.length <= b.limit
}

func (b *bodyCopy) checksum() (sum checksum, whole bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.sum, b.ended
}
