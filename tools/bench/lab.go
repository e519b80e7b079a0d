package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/retrylab/retrylab/internal/launch/stack"
	"github.com/retrylab/retrylab/internal/timing"
)

// page times the board, and the report that the lab draws on request.
func (b *bench) page(ctx context.Context) (rows []row, err error) {
	paths := []string{"/", "/report.html"}
	times := map[int][]samples{} // by lanes, then by path
	for _, lanes := range []int{1, 10} {
		err := b.withLab(ctx, load{Rate: 50, Duration: 2 * time.Second, Lanes: lanes}, 2, func(url string) (err error) {
			var fetches []func() (float64, error)
			for _, path := range paths {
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
		rows = append(rows, row{"the lab's GET " + path + ", 10 lanes against 1", "ms", times[10][i], times[1][i], atMost(tenfold)})
	}
	return rows, nil
}

// withLab starts a lab that plays a load, and calls use with its URL once it has audited so many rounds.
func (b *bench) withLab(ctx context.Context, l load, rounds int, use func(url string) error) error {
	scenario, err := b.scenario(l)
	if err != nil {
		return err
	}
	free, err := net.Listen("tcp", stack.AnyPort)
	if err != nil {
		return err
	}
	address, data := free.Addr().String(), filepath.Join(b.dir, "lab")
	_ = free.Close()
	defer os.RemoveAll(data)
	cmd := command(ctx, b.retrylab, "lab", "--scenario", scenario, "--data", data, "--listen", address, "--gateway-listen", stack.AnyPort, "--tls-listen=")
	cmd.Stderr = os.Stderr
	stop, err := background(cmd)
	if err != nil {
		return err
	}
	defer stop()
	waiting, cancel := context.WithTimeout(ctx, time.Duration(rounds)*l.Duration+time.Minute)
	defer cancel()
	for audited := (struct{ Round int }{}); audited.Round < rounds; {
		if err := timing.Sleep(waiting, 250*time.Millisecond); err != nil {
			return fmt.Errorf("the lab audited %d of %d rounds: %w", audited.Round, rounds, err)
		}
		if report, err := get(waiting, "http://"+address+"/api/report"); err == nil {
			if err := json.Unmarshal(report, &audited); err != nil {
				return err
			}
		}
	}
	return use("http://" + address)
}

func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}
