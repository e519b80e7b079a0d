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
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/retrylab/retrylab/internal/check/fields"
	"github.com/retrylab/retrylab/internal/check/redact"
	"github.com/retrylab/retrylab/internal/proxy"
	"github.com/retrylab/retrylab/internal/server/loopback"
)

// An endpoint is where requests go, and what they all carry.
type endpoint struct {
	method      string
	url         *url.URL
	otherURL    *url.URL // or nil
	header      http.Header
	otherHeader http.Header // the second user's in full, or nil
	contentType string
	keyHeader   string
	keyPath     fields.Path // if set, the key is in the body and in no header
	quoteKey    bool
	idPath      fields.Path
	idHeader    string
	idSource    idSource
	timeout     time.Duration
	dialer      net.Dialer
	tls         tls.Config
}

func newEndpoint(opts Options) (e *endpoint, err error) {
	e = &endpoint{method: strings.ToUpper(cmp.Or(opts.Method, http.MethodPost)), timeout: opts.Timeout}
	if !slices.Contains([]string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}, e.method) {
		return nil, errors.New("-X takes POST, PUT, PATCH or DELETE")
	}
	if opts.CACertFile != "" {
		if e.tls.RootCAs, err = readRoots(opts.CACertFile); err != nil {
			return nil, fmt.Errorf("--cacert: %w", err)
		}
	}
	if err := cmp.Or(e.setURLs(opts), e.setKey(opts), e.setID(opts)); err != nil {
		return nil, err
	}
	return e, e.setHeaders(opts)
}

func (e *endpoint) deletes() bool { return e.method == http.MethodDelete }

// idempotentMethod reports one for which HTTP itself asks that a repeat changes nothing.
func (e *endpoint) idempotentMethod() bool { return e.deletes() || e.method == http.MethodPut }

func (e *endpoint) setURLs(opts Options) (err error) {
	if !opts.AllowRemote {
		e.dialer.Control = loopback.Only
	}
	if e.url, err = parseURL(&url.URL{}, opts.URL, opts.AllowRemote); err != nil {
		return err
	}
	if opts.OtherURL == "" {
		if opts.OtherBodyFile != "" {
			return errors.New("--other-body needs --other-url")
		}
		return nil
	}
	if e.otherURL, err = parseURL(e.url, opts.OtherURL, opts.AllowRemote); err != nil {
		return fmt.Errorf("--other-url: %w", err)
	}
	if e.otherURL.Host == e.url.Host && e.otherURL.RequestURI() == e.url.RequestURI() {
		return errors.New("--other-url is the same as the URL: give another operation's, such as /refunds")
	}
	return nil
}

// parseURL leaves the URL out of its errors, since it may hold a password.
func parseURL(base *url.URL, text string, allowRemote bool) (*url.URL, error) {
	address, err := base.Parse(markUnique(strings.TrimSpace(text)))
	if err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, errors.New("the URL must be a whole http or https one, such as http://127.0.0.1:18080/orders")
	}
	if !allowRemote && !loopback.Is(address.Hostname()) {
		return nil, fmt.Errorf("%q is not a loopback host, and the check makes real writes: "+
			"add --allow-remote if it is a test system of yours", address.Hostname())
	}
	address.RawQuery = strings.ReplaceAll(address.RawQuery, " ", "%20")
	return address, nil
}

func (e *endpoint) setKey(opts Options) error {
	e.keyHeader, e.keyPath, e.quoteKey = cmp.Or(opts.KeyHeader, "Idempotency-Key"), fields.Path(opts.KeyPath), opts.QuoteKey
	if e.keyPath != "" && e.quoteKey {
		return errors.New("--quote-key is for a key in a header, and cannot be used with --key-path")
	}
	return proxy.Keys{Header: opts.KeyHeader, Path: opts.KeyPath}.Check()
}

func (e *endpoint) setID(opts Options) error {
	e.idPath, e.idHeader = fields.Path(opts.IDPath), cmp.Or(opts.IDHeader, "Location")
	switch {
	case !e.idPath.Valid():
		return errors.New("--id-path takes the place of the id in an answer, such as id or data.id")
	case !httpguts.ValidHeaderFieldName(e.idHeader):
		return errors.New("--id-header takes a header's name alone, such as X-Order-Id")
	case opts.IDHeader != "" && e.idPath != "id":
		return errors.New("give --id-path or --id-header, not both")
	case opts.IDHeader != "":
		e.idSource = idInHeader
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

// secrets are the values in the URLs and headers.
func (e *endpoint) secrets() *redact.Secrets {
	s := &redact.Secrets{}
	s.AddRequest(e.url, e.header)
	s.AddRequest(cmp.Or(e.otherURL, e.url), e.otherHeader)
	return s
}
