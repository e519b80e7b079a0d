package telemetry

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// route is a destination and the terms on which it is served.
type route struct {
	name    string
	send    func(ctx context.Context, request []byte) error
	release func()
	// capacity bounds the queue, in bytes. A span takes about 250.
	capacity int
	// required makes it an error when a flush gives up on the destination.
	required bool
	// toLab means that the lab's traces come this way.
	toLab bool
	// patience is how long a flush lets one request go unanswered.
	patience time.Duration
}

const labWait = 5 * time.Second

func routesOf(ctx context.Context, options Options) ([]route, error) {
	var routes []route
	if options.Sink != nil {
		routes = append(routes, sinkRoute(options.Sink))
	}
	if options.OTLP != "" {
		base, ok := httpURL(options.OTLP)
		if !ok {
			return nil, fmt.Errorf("the lab's receiver %q is not a URL such as http://127.0.0.1:4318", options.OTLP)
		}
		routes = append(routes, receiverRoute(base))
	}
	endpoint := cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"))
	if endpoint == "" {
		return routes, nil
	}
	// The variables may be meant for another program, so a bad one must not stop the lab.
	if r, err := endpointRoute(ctx, endpoint); err != nil {
		options.Log.Warn("no spans will go to OTEL_EXPORTER_OTLP_ENDPOINT", "error", err)
	} else {
		if len(routes) == 0 { // as under Compose, where the Collector passes spans on to the lab
			r.toLab, r.patience = true, labWait
		}
		routes = append(routes, r)
	}
	return routes, nil
}

func httpURL(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

func labRoute(send func(context.Context, []byte) error, release func()) route {
	return route{
		name: "the lab", send: send, release: release,
		capacity: 8 << 20, required: true, toLab: true, patience: labWait,
	}
}

func sinkRoute(sink func([]byte) error) route {
	return labRoute(func(_ context.Context, request []byte) error { return sink(request) }, func() {})
}

// receiverRoute posts by itself: the stock exporter would read the user's headers, certificates
// and proxy from the environment.
func receiverRoute(base *url.URL) route {
	target := base.JoinPath("v1", "traces").String()
	client := &http.Client{Transport: &http.Transport{}, Timeout: 2 * labWait}
	return labRoute(func(ctx context.Context, body []byte) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/x-protobuf")
		// The receiver ignores a span that it has, so net/http may resend on a stale connection.
		request.Header["Idempotency-Key"] = nil
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // keeps the connection
		if response.StatusCode != http.StatusOK {
			return errors.New("it answered " + response.Status)
		}
		return nil
	}, client.CloseIdleConnections)
}

// endpointRoute leaves the standard variables to the stock client. That client's retries are off:
// they would hold a dead endpoint's spans for a minute, neither delivered nor counted.
func endpointRoute(ctx context.Context, endpoint string) (route, error) {
	u, ok := httpURL(endpoint)
	if !ok {
		return route{}, errors.New("it must be an OTLP/HTTP URL such as http://localhost:4318")
	}
	client := otlptracehttp.NewClient(otlptracehttp.WithRetry(otlptracehttp.RetryConfig{Enabled: false}))
	if err := client.Start(ctx); err != nil {
		return route{}, err
	}
	return route{
		name: u.Host,
		send: func(ctx context.Context, request []byte) error {
			var spans tracepb.TracesData
			if err := proto.Unmarshal(request, &spans); err != nil {
				return err
			}
			return client.UploadTraces(ctx, spans.GetResourceSpans())
		},
		release:  func() { _ = client.Stop(context.Background()) }, // fails only if its context has ended
		capacity: 4 << 20, patience: time.Second,
	}, nil
}

// partialSuccess reads the stock client's message, since the type of that error is internal.
var partialSuccess = regexp.MustCompile(`(?s)^OTLP partial success: .*\((\d+) spans rejected\)$`)

// spansLost says at most how many spans of a request did not arrive.
func spansLost(err error) int64 {
	if err == nil {
		return 0
	}
	if match := partialSuccess.FindStringSubmatch(err.Error()); match != nil {
		rejected, _ := strconv.ParseInt(match[1], 10, 64) // the client printed it from an int64
		return rejected
	}
	return math.MaxInt64
}
