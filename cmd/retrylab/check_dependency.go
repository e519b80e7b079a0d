package main

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/retrylab/retrylab/internal/check"
	"github.com/retrylab/retrylab/internal/proxy"
)

// dependencyFlags describe the service that the code under test calls, for which a check stands in.
type dependencyFlags struct {
	Upstream string        `placeholder:"URL" help:"Forward to your own service or mock. Writes will reach it several times."`
	Reply    string        `placeholder:"FILE" help:"With no upstream, the body of the 200 that answers every request (default: {})."`
	Listen   address       `placeholder:"ADDRESS" help:"A fixed loopback address, for a service that is set up to call it."`
	Match    []proxy.Match `sep:"none" placeholder:"CALL" help:"A call to probe, such as 'POST /v1/charges' (default: each distinct write, or else the first request). Repeatable."`
}

// handler answers the calls that no fault stops. Its errors are ones of usage.
func (f dependencyFlags) handler(allowRemote bool) (http.Handler, error) {
	switch {
	case f.Upstream != "" && f.Reply != "":
		return nil, errors.New("give --upstream or --reply, not both")
	case f.Upstream != "":
		return proxy.NewUpstream(f.Upstream, allowRemote)
	case f.Reply == "":
		return proxy.Reply([]byte("{}")), nil
	}
	body, err := check.ReadFile(f.Reply)
	if err != nil {
		return nil, fmt.Errorf("--reply: %w", err)
	}
	// It would go out as plain text, and the code under test would be blamed for failing on it.
	if strings.EqualFold(filepath.Ext(f.Reply), ".json") && !jsontext.Value(body).IsValid() {
		return nil, fmt.Errorf("--reply: %s is not valid JSON; correct it, or give it another extension to send it as it is", f.Reply)
	}
	return proxy.Reply([]byte(body)), nil
}
