package check

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/retrylab/retrylab/internal/server/loopback"
)

// An endpoint is where requests go, and what they all carry.
type endpoint struct {
	url         *url.URL
	header      http.Header
	otherHeader http.Header // the second user's in full, or nil
	contentType string
	keyHeader   string
	quoteKey    bool
	idPath      string
	timeout     time.Duration
	dialer      net.Dialer
	tls         tls.Config
}

func newEndpoint(opts Options) (*endpoint, error) {
	address, err := parseURL(opts.URL)
	if err != nil {
		return nil, err
	}
	e := &endpoint{
		url: address, keyHeader: opts.KeyHeader, quoteKey: opts.QuoteKey, timeout: opts.Timeout,
		idPath: strings.TrimPrefix(strings.TrimPrefix(opts.IDPath, "$."), "."),
	}
	if !opts.AllowRemote {
		if !loopback.Is(address.Hostname()) {
			return nil, fmt.Errorf("%q is not a loopback host, and the check makes real writes: "+
				"add --allow-remote if it is a test system of yours", address.Hostname())
		}
		e.dialer.Control = onlyLoopback
	}
	if !httpguts.ValidHeaderFieldName(e.keyHeader) {
		return nil, errors.New("--key-header takes a header's name alone, such as Idempotency-Key")
	}
	if e.idPath == "" {
		return nil, errors.New("--id-path takes the place of the id in an answer, such as id or data.id")
	}
	if opts.CACertFile != "" {
		if e.tls.RootCAs, err = readRoots(opts.CACertFile); err != nil {
			return nil, fmt.Errorf("--cacert: %w", err)
		}
	}
	return e, e.setHeaders(opts)
}

// parseURL leaves the URL out of its errors, since it may hold a password.
func parseURL(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, errors.New("the URL must be a whole http or https one, such as http://127.0.0.1:18080/orders")
	}
	address.RawQuery = strings.ReplaceAll(address.RawQuery, " ", "%20")
	return address, nil
}

// onlyLoopback covers a machine on which localhost resolves to somewhere else.
func onlyLoopback(_, address string, _ syscall.RawConn) error {
	if host, _, _ := net.SplitHostPort(address); !loopback.Is(host) {
		return errors.New("not a loopback address, and --allow-remote is not given")
	}
	return nil
}

func readRoots(path string) (*x509.CertPool, error) {
	text, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(text)) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return roots, nil
}

func (e *endpoint) setHeaders(opts Options) error {
	var err error
	if e.header, err = readHeaders("-H", opts.Headers); err != nil {
		return err
	}
	other, err := readHeaders("--other-user", opts.OtherUser)
	if err != nil {
		return err
	}
	if cmp.Or(e.header.Get(e.keyHeader), other.Get(e.keyHeader)) != "" {
		return fmt.Errorf("leave out the header %s: the check makes its own keys", e.keyHeader)
	}
	if user := e.url.User; user != nil && e.header.Get("Authorization") == "" {
		password, _ := user.Password()
		e.header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if len(opts.OtherUser) > 0 {
		e.otherHeader = e.header.Clone()
		maps.Copy(e.otherHeader, other)
		if maps.EqualFunc(e.header, e.otherHeader, slices.Equal) {
			return errors.New("--other-user is the same as the first user: give another user's header")
		}
	}
	return nil
}

// keyQuote is what stands on each side of a key. The IETF draft wants a structured-field string.
func (e *endpoint) keyQuote() string {
	if e.quoteKey {
		return `"`
	}
	return ""
}
