package main

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/retrylab/retrylab/internal/timing"
)

const (
	ownLesson  = "/lessons/own_file"
	ownAnswer  = ownLesson + "?step=answer"
	guestsEach = 4 // for each lane, so that the room grows with the rest
)

var traceLink = regexp.MustCompile(`/traces/[0-9a-f]{32}`)

// page times the lab's pages and its API, with one lane and with ten.
func (b *bench) page(ctx context.Context) (rows []row, err error) {
	const aTrace = "/traces/ID"
	paths := []string{"/", "/report.html", ownAnswer, "/traces", "/traces?outcome=confirmed", aTrace, "/room", "/api/room", "/api/report"}
	times := map[int][]samples{} // by lanes, then by path
	for _, lanes := range []int{1, 10} {
		err := b.withLab(ctx, load{Rate: 25, Duration: 4 * time.Second, Lanes: lanes}, 1, func(url string) error {
			trace, err := prepareLab(ctx, url, lanes*guestsEach)
			if err != nil {
				return err
			}
			var fetches []func() (float64, error)
			for _, path := range paths {
				if path == aTrace {
					path = trace
				}
				fetches = append(fetches, func() (float64, error) {
					began := time.Now()
					_, err := get(ctx, url+path)
					return milliseconds(time.Since(began)), err
				})
			}
			times[lanes], err = interleave(15, fetches...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	for i, path := range paths {
		rows = append(rows, row{"GET " + path + ", 10 lanes against 1", "ms", times[10][i], times[1][i], atMost(tenfold)})
	}
	return rows, nil
}

// prepareLab fills the room and plays the scenario as a lesson. It returns the path of a trace in the answer.
func prepareLab(ctx context.Context, url string, guests int) (string, error) {
	for i := range guests {
		if _, err := fetch(ctx, http.MethodPost, url+"/join", fmt.Sprint("name=guest", i)); err != nil {
			return "", err
		}
	}
	if _, err := fetch(ctx, http.MethodPost, url+ownLesson+"/play", ""); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for timing.Sleep(ctx, 250*time.Millisecond) == nil {
		answer, err := get(ctx, url+ownAnswer)
		if trace := traceLink.Find(answer); err != nil || trace != nil {
			return string(trace), err
		}
	}
	return "", fmt.Errorf("the lesson's answer has no trace: %w", ctx.Err())
}
