package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/retrylab/retrylab/internal/launch/stack"
	"github.com/retrylab/retrylab/internal/shop"
)

// The bare chain has retrylab's three processes, pools and bodies, and nothing else: no token,
// deadline, tracing, metrics, JSON or storage.

const (
	bareOrder = `{"id":"O204","tenant":"bench","amount_cents":1200,"synthetic":true,"book":"The Mythical Man-Month",` +
		`"quantity":1,"reference":"204","intent":204,"status":"placed","created_at":"2026-01-02T03:04:05.678901Z"}`
	bareInFlight = 6000
)

func playBare(ctx context.Context, l load) (p played, err error) {
	var url string
	for _, role := range []peerRole{backendRole, proxyRole} {
		var stop func() time.Duration
		if url, stop, err = startBare(ctx, role, url); err != nil {
			return p, err
		}
		defer func() { p.allCPU += stop() }()
	}
	return playPeer(ctx, senderRole, task{load: l, URL: url})
}

// startBare hands a server its listener. stop returns the processor time that the server took.
func startBare(ctx context.Context, role peerRole, next string) (url string, stop func() time.Duration, err error) {
	listener, err := net.Listen("tcp", stack.AnyPort)
	if err != nil {
		return "", nil, err
	}
	defer listener.Close()
	socket, err := listener.(*net.TCPListener).File()
	if err != nil {
		return "", nil, err
	}
	defer socket.Close()
	cmd := peer(ctx, role, task{URL: next})
	cmd.ExtraFiles = []*os.File{socket}
	end, err := background(cmd)
	return "http://" + listener.Addr().String(), func() time.Duration { end(); return cpuOf(cmd) }, err
}

func serveBare(ctx context.Context, handler http.HandlerFunc) error {
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	return http.Serve(listener, handler)
}

func bareBackend(w http.ResponseWriter, r *http.Request) {
	if _, err := io.Copy(io.Discard, r.Body); err == nil {
		answerBare(w, http.StatusCreated, []byte(bareOrder))
	}
}

func bareProxy(url string) http.HandlerFunc {
	post := barePoster(url)
	return func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			status, answer := post(r.Context(), r.Header.Get(shop.HeaderKey), body)
			answerBare(w, status, answer)
		}
	}
}

func answerBare(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body) // the sender counts an answer that does not come
}

// barePoster returns a function that posts an order, and gives 502 for any failure.
func barePoster(url string) func(ctx context.Context, key string, body []byte) (status int, answer []byte) {
	transport := &http.Transport{MaxConnsPerHost: poolSize, MaxIdleConnsPerHost: poolSize}
	return func(ctx context.Context, key string, body []byte) (int, []byte) {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/orders", bytes.NewReader(body))
		if err != nil {
			return http.StatusBadGateway, nil
		}
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set(shop.HeaderKey, key)
		response, err := transport.RoundTrip(request)
		if err != nil {
			return http.StatusBadGateway, nil
		}
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		if err != nil {
			return http.StatusBadGateway, nil
		}
		return response.StatusCode, answer
	}
}

// sendBare is open-loop, and counts lag and latency from the schedule, as the load generator does.
func sendBare(ctx context.Context, t task) played {
	post := barePoster(t.URL)
	lags, latencies := make([]time.Duration, t.intents()), make([]time.Duration, t.intents())
	room := make(chan struct{}, bareInFlight)
	var confirmed atomic.Int64
	var inFlight sync.WaitGroup
	start := time.Now()
	for i := 0; i < t.intents() && ctx.Err() == nil; i++ {
		due := start.Add(time.Duration(i) * time.Second / time.Duration(t.Rate))
		time.Sleep(time.Until(due))
		room <- struct{}{}
		inFlight.Go(func() {
			lags[i] = time.Since(due)
			if status, _ := post(ctx, rand.Text(), fmt.Appendf(nil, draftJSON, i+1)); status == http.StatusCreated {
				confirmed.Add(1)
			}
			latencies[i] = time.Since(due)
			<-room
		})
	}
	inFlight.Wait()
	return played{Confirmed: int(confirmed.Load()), Lag: p99(lags), Latency: p99(latencies)}
}

func p99(times []time.Duration) float64 {
	slices.Sort(times)
	return milliseconds(times[(len(times)*99+99)/100-1])
}
