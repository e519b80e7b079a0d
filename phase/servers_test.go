package phase_test

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/net/http2"
)

func startServer(t *testing.T, p protocol, handler http.HandlerFunc) *httptest.Server {
	return startServerWithTLS(t, p, nil, handler)
}

func startServerWithTLS(t *testing.T, p protocol, config *tls.Config, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.EnableHTTP2, server.TLS = p.http2, config
	if p.tls {
		server.StartTLS()
	} else {
		server.Config.Protocols = new(http.Protocols)
		server.Config.Protocols.SetHTTP1(!p.http2)
		server.Config.Protocols.SetUnencryptedHTTP2(p.http2)
		server.Start()
	}
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

// trusting returns a configuration that accepts the server's certificate, if it has one.
func trusting(server *httptest.Server) *tls.Config {
	if config := server.Client().Transport.(*http.Transport).TLSClientConfig; config != nil {
		return &tls.Config{RootCAs: config.RootCAs}
	}
	return nil
}

// onLoopback replaces the host of an address, so that no name is ever looked up.
func onLoopback(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return net.JoinHostPort("127.0.0.1", port)
}

// serveAsProxy takes every host to be this machine.
func serveAsProxy(w http.ResponseWriter, req *http.Request) {
	if req.ProtoMajor != 1 {
		w.WriteHeader(http.StatusHTTPVersionNotSupported)
		return
	}
	if req.Method != http.MethodConnect {
		forward := httputil.ReverseProxy{Transport: &http.Transport{DisableKeepAlives: true}, Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Host = onLoopback(req.Host)
			r.Out.Header.Set("Via", "proxy "+req.Header.Get("Proxy-Authorization"))
		}}
		forward.ServeHTTP(w, req)
		return
	}
	origin, err := net.Dial("tcp", onLoopback(req.Host))
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer origin.Close()
	client, _, _ := http.NewResponseController(w).Hijack()
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(origin, client); _ = origin.Close() }()
	_, _ = io.Copy(client, origin)
}

// resolvingTo returns a resolver that has these addresses for every name, and uses no network.
func resolvingTo(addresses ...string) *net.Resolver {
	answer := func(conn net.Conn) {
		defer conn.Close()
		packet := make([]byte, 1500) // each begins with its length, in two bytes
		n, _ := conn.Read(packet)
		var m dnsmessage.Message
		if n < 2 || m.Unpack(packet[2:n]) != nil {
			return
		}
		m.Response, m.Authoritative = true, true
		for _, address := range addresses {
			if q := m.Questions[0]; q.Type == dnsmessage.TypeA {
				m.Answers = append(m.Answers, dnsmessage.Resource{
					Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class},
					Body:   &dnsmessage.AResource{A: netip.MustParseAddr(address).As4()},
				})
			}
		}
		reply, _ := m.Pack()
		_, _ = conn.Write(append([]byte{byte(len(reply) >> 8), byte(len(reply))}, reply...))
	}
	return &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go answer(server)
		return client, nil
	}}
}

func refuseStream(f *http2.Framer, id uint32) error {
	return f.WriteRSTStream(id, http2.ErrCodeRefusedStream)
}

func protocolError(f *http2.Framer, id uint32) error {
	return f.WriteRSTStream(id, http2.ErrCodeProtocol)
}

func goAway(f *http2.Framer, _ uint32) error { return f.WriteGoAway(0, http2.ErrCodeNo, nil) }

// turnAwayFirstStream serves HTTP/2 without TLS, and answers every later stream with 200.
func turnAwayFirstStream(t *testing.T, turnAway func(*http2.Framer, uint32) error) (url string, streams *atomic.Int64) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	streams = new(atomic.Int64)
	var serving sync.WaitGroup
	t.Cleanup(func() { _ = listener.Close(); serving.Wait() })
	serve := func(conn net.Conn) {
		defer conn.Close()
		// A failure of any write shows in the next read.
		_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
		framer := http2.NewFramer(conn, conn)
		_ = framer.WriteSettings()
		for frame, err := framer.ReadFrame(); err == nil; frame, err = framer.ReadFrame() {
			switch header := frame.Header(); {
			case header.Type != http2.FrameHeaders:
			case streams.Add(1) == 1:
				_ = turnAway(framer, header.StreamID)
			default:
				const status200 = 0x88 // in HPACK's static table
				_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: header.StreamID, BlockFragment: []byte{status200}, EndHeaders: true, EndStream: true})
			}
		}
	}
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			context.AfterFunc(t.Context(), func() { _ = conn.Close() })
			serving.Go(func() { serve(conn) })
		}
	})
	return "http://" + listener.Addr().String(), streams
}
