package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"testing"

	"github.com/quic-go/quic-go/http3"

	"github.com/retrylab/retrylab/internal/launch/datadir"
	"github.com/retrylab/retrylab/internal/launch/stack"
	"github.com/retrylab/retrylab/internal/server/serve"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/phase/h3"
)

// BenchmarkHTTP3 posts a body over loopback on a reused connection. The server's time is included.
func BenchmarkHTTP3(b *testing.B) {
	data := datadir.Dir(b.TempDir())
	certificate, noCertificate := data.Certificate()
	trust, noTrust := data.Trust()
	listener, err := serve.ListenSecure("", stack.AnyPort, certificate)
	if err := errors.Join(noCertificate, noTrust, err); err != nil {
		b.Fatal(err)
	}
	go func() {
		_ = serve.Run(b.Context(), http.HandlerFunc(bareBackend), slog.New(slog.DiscardHandler), listener)
	}() // a failure shows in the answers
	url := "https://" + listener.Addr().String()
	plain, phased := &http3.Transport{TLSClientConfig: trust}, phase.NewTransport(phase.Config{TLS: trust, Protocol: h3.Protocol{}})
	defer plain.Close()
	defer phased.CloseIdleConnections()
	for _, size := range []int{16, 160} {
		body := make([]byte, size<<10)
		b.Run(fmt.Sprintf("KiB=%d/with=quic-go", size), postBody(plain, url, body))
		b.Run(fmt.Sprintf("KiB=%d/with=phase", size), postBody(phased, url, body))
	}
}
