package main

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/retrylab/retrylab/internal/launch/datadir"
)

// dataFlag is shared, so that `retrylab token` finds the secret of services started with no flags.
type dataFlag struct {
	Data string `placeholder:"DIR" help:"Folder for the signing secret, the certificate and the databases (default: retrylab in your configuration folder)."`
}

func (f dataFlag) dir() (datadir.Dir, error) {
	if f.Data != "" {
		return datadir.Dir(f.Data), nil
	}
	base, err := os.UserConfigDir()
	if err != nil {
		return "", exitWith(exitUsage, fmt.Errorf("%w; name a data folder with --data", err))
	}
	return datadir.Dir(filepath.Join(base, "retrylab")), nil
}

// address is a place to listen on. It may be empty.
type address string

func (a address) Validate() error {
	_, port, err := net.SplitHostPort(string(a))
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if a != "" && err != nil {
		return fmt.Errorf("%q is not a host and port, such as 127.0.0.1:18080", a)
	}
	return nil
}

// baseURL is where a service is. It may be empty.
type baseURL string

func (b baseURL) Validate() error {
	parsed, err := url.Parse(string(b))
	switch {
	case b == "":
		return nil
	case err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Host == "" || strings.ContainsAny(string(b), "?#"):
		return fmt.Errorf("%q is not a URL such as http://127.0.0.1:18081", b)
	case parsed.User != nil:
		return errors.New("the URL must have no user name or password")
	default:
		return nil
	}
}
