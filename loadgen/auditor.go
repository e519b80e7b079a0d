package loadgen

import (
	"context"
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/retry"
)

// auditor is the client that opens, seals and reads rounds. It shares nothing with the lanes,
// and all of its requests are safe to repeat, so it retries through a service's restart.
type auditor struct {
	urls   URLs
	client *http.Client
}

const (
	restartTimeout = 15 * time.Second
	restartPause   = 50 * time.Millisecond
	readTimeout    = 30 * time.Second
)

func newAuditor(urls URLs) *auditor {
	return &auditor{urls: urls, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 32, IdleConnTimeout: time.Minute}}}
}

// request is one of the auditor's.
type request struct {
	service      shop.Service
	route, query string
	token        string
	timeout      time.Duration
}

func fetch[T any](ctx context.Context, a *auditor, r request) (value T, err error) {
	ctx = trace.ContextWithSpanContext(ctx, tracing.Untraced())
	policy := retry.Policy{
		Attempts: int(restartTimeout / restartPause), Deadline: r.timeout,
		Backoff: retry.Backoff{Kind: retry.Constant, Base: restartPause, Cap: restartPause},
	}
	began := time.Now()
	err = retry.Do(ctx, policy, func(ctx context.Context, _ int) retry.Outcome {
		answer, err := a.exchange(ctx, r)
		switch {
		case err != nil:
			return retry.Outcome{Err: err, Retryable: true}
		case !answer.OK():
			// A read may fail while the round's connections still hold all of a service's descriptors.
			transient := answer.Meaning().Transient && strings.HasPrefix(r.route, http.MethodGet)
			return retry.Outcome{Err: fmt.Errorf("status %d, %w", answer.Status, answer.Problem()), Retryable: transient}
		default:
			return retry.Outcome{Err: json.Unmarshal(answer.Body, &value, jsonv1.FormatDurationAsNano(true))}
		}
	}).Err
	if err != nil && ctx.Err() == nil && time.Since(began) > r.timeout+time.Second {
		return fetch[T](ctx, a, r) // it ended well after its timeout, so this process was suspended meanwhile
	}
	if err != nil {
		return value, fmt.Errorf("%s at %s: %w", r.route, r.service, err)
	}
	return value, nil
}

func (a *auditor) exchange(ctx context.Context, r request) (shop.Answer, error) {
	method, path, _ := strings.Cut(r.route, " ")
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(a.urls.of(r.service), "/")+path+r.query, nil)
	if err != nil {
		return shop.Answer{}, err
	}
	request.Header.Set("Authorization", "Bearer "+r.token)
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(request.Header))
	response, err := a.client.Do(request)
	if err != nil {
		return shop.Answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return shop.AnswerOf(response, body), err
}

// page is a shop.OrderPage or a shop.ChargePage.
type page[T any] struct {
	Orders  []T    `json:"orders"`
	Charges []T    `json:"charges"`
	Next    string `json:"next"`
}

// eachRow reads a listing of orders or of charges, page by page.
func eachRow[T any](ctx context.Context, l *laneRound, service shop.Service, route string, do func(T)) error {
	first := "?limit=" + strconv.Itoa(server.MaxPage)
	for query := first; ; {
		page, err := fetch[page[T]](ctx, l.auditor, request{service, route, query, l.auditorToken, readTimeout})
		for _, row := range append(page.Orders, page.Charges...) {
			do(row)
		}
		if query = first + "&after=" + page.Next; err != nil || page.Next == "" {
			return err
		}
	}
}
