package traces

import (
	"bufio"
	"io"
	"sync"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Writer writes spans as OTLP/JSON, an export request a line. It is safe for concurrent use.
type Writer struct {
	mu     sync.Mutex
	out    *bufio.Writer
	err    error
	closed bool
}

// NewWriter writes to out, which it never closes.
func NewWriter(out io.Writer) *Writer { return &Writer{out: bufio.NewWriter(out)} }

// Write adds a line. It does nothing after an error or Close.
func (w *Writer) Write(spans ptrace.Traces) {
	line, err := new(ptrace.JSONMarshaler).MarshalTraces(spans)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed || w.err != nil {
		return
	}
	if w.err = err; err == nil {
		_, w.err = w.out.Write(append(line, '\n'))
	}
}

// Close flushes, and reports the first error of any write.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed = true; w.err == nil {
		w.err = w.out.Flush()
	}
	return w.err
}
