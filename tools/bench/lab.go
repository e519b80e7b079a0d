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
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/launch/stack"
	"github.com/retrylab/retrylab/internal/timing"
)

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

func get(ctx context.Context, url string) ([]byte, error) { return fetch(ctx, http.MethodGet, url, "") }

// fetch sends a form as a new browser would, and follows a redirect.
func fetch(ctx context.Context, method, url, form string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(form))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return nil, fmt.Errorf("%s %s: %s", method, url, response.Status)
	}
	return io.ReadAll(response.Body)
}
