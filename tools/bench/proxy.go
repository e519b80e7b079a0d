package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/launch/stack"
)

const streamed = 1 << 30

var listening = regexp.MustCompile(`http://[\d.:]+`)

// proxy measures `retrylab proxy` with no fault. Its lines go to the null device.
func (b *bench) proxy(ctx context.Context) ([]row, error) {
	backend, stopBackend, err := startBare(ctx, backendRole, "")
	if err != nil {
		return nil, err
	}
	defer stopBackend()
	l := load{Rate: 2000, Duration: 4 * time.Second, Lanes: 1}
	through := func(address string, stop func() time.Duration, err error) (float64, error) {
		if err != nil {
			return 0, err
		}
		p, err := playPeer(ctx, senderRole, task{load: l, URL: address})
		return microsecondsEach(stop(), l.intents()), errors.Join(err, p.whole(l))
	}
	cpu, err := interleave(5,
		func() (float64, error) { return through(b.startProxy(ctx, backend)) },
		func() (float64, error) { return through(startBare(ctx, reverseProxyRole, backend)) })
	if err != nil {
		return nil, err
	}
	peaks, err := b.peaksDuring(func() error { return b.stream(ctx) })
	if err == nil && peaks["proxy"] == 0 {
		err = errors.New("no `retrylab proxy` was seen")
	}
	if err != nil {
		return nil, err
	}
	return []row{
		{"the proxy's CPU a request, against httputil.ReverseProxy", "µs", cpu[0], cpu[1], atMost(1.25)},
		{"the proxy's peak memory, with 1 GiB each way", "MiB", samples{peaks["proxy"]}, nil, atMost(64)},
	}, nil
}

// startProxy is startBare for `retrylab proxy`.
func (b *bench) startProxy(ctx context.Context, upstream string) (address string, stop func() time.Duration, err error) {
	cmd := command(ctx, b.retrylab, "proxy", "--upstream", upstream, "--listen", stack.AnyPort)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return "", nil, err
	}
	end, err := background(cmd)
	if err != nil {
		return "", nil, err
	}
	first, _ := bufio.NewReader(stderr).ReadString('\n')
	if !strings.HasPrefix(first, "Listening") {
		end()
		return "", nil, fmt.Errorf("the proxy did not start: %s", first)
	}
	return listening.FindString(first), func() time.Duration { end(); return cpuOf(cmd) }, nil
}

// stream sends one long body through the proxy, to a server that sends it back as it comes.
func (b *bench) stream(ctx context.Context) error {
	echo, stopEcho, err := startBare(ctx, echoRole, "")
	if err != nil {
		return err
	}
	defer stopEcho()
	address, stop, err := b.startProxy(ctx, echo)
	if err != nil {
		return err
	}
	defer stop()
	body, w := io.Pipe()
	var writing sync.WaitGroup
	defer writing.Wait()
	defer body.Close()
	writing.Go(func() {
		for sent, piece := 0, make([]byte, 1<<20); sent < streamed; sent += len(piece) {
			_, _ = w.Write(piece) // a failure shows in the answer's length
		}
		w.Close()
	})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, body)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if n, err := io.Copy(io.Discard, response.Body); n != streamed {
		return errors.Join(fmt.Errorf("%d of %d bytes came back", n, streamed), err)
	}
	return nil
}

// reverseProxy has a pool as large as the sender's. With the default of two it would spend its time connecting.
func reverseProxy(upstream string) http.HandlerFunc {
	target, _ := url.Parse(upstream) // it is a listener's address
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: poolSize}
	return proxy.ServeHTTP
}

func bareEcho(w http.ResponseWriter, r *http.Request) {
	if http.NewResponseController(w).EnableFullDuplex() == nil {
		_, _ = io.Copy(w, r.Body) // the sender counts what comes back
	}
}
