package proxy

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/retrylab/retrylab/internal/check/fields"
	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/check/redact"
	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/retry"
)

// Exchange is one request and what became of it. Its exported fields are fit to print.
type Exchange struct {
	// N counts requests from 1, as they arrive.
	N int
	// Path has no query, and * for each segment that could be a secret.
	Method, Path string
	Began, Ended time.Time
	Faults       []fault.Kind

	// Forwarded means that the request was put on a connection to the upstream.
	Forwarded bool
	// UpstreamStatus is 0 if the upstream gave none. UpstreamError then says why, unless the caller had left.
	UpstreamStatus int
	UpstreamError  string

	End judge.End
	// Status is the caller's, or 0 if none was sent. Bytes counts the body that went with it.
	Status int
	Bytes  int64
	// Repeat is nil but for a write that reached the upstream again.
	Repeat *Repeat
	// TraceID is empty unless the caller sent one or spans are exported.
	TraceID string

	url        *url.URL
	header     http.Header
	keys       Keys
	body       bodyCopy
	retryAfter string
}

type exchangeKey struct{}

// mayBeKey matches the headers and query parameters in which an API that is not well known could take its key.
var mayBeKey = regexp.MustCompile(`(?i)idempoten|request[-_]?id|dedup|client[-_]?token`)

func newExchange(n int, r *http.Request, keys Keys) *Exchange {
	return &Exchange{N: n, Method: r.Method, Path: redact.Path(r.URL.EscapedPath()), Began: time.Now(), url: r.URL, header: r.Header, keys: keys}
}

func writes(method string) bool {
	return unsafeToRepeat(method) || method == http.MethodPut || method == http.MethodDelete
}

func unsafeToRepeat(method string) bool {
	return method == http.MethodPost || method == http.MethodPatch
}

// Key stands for the idempotency key, which can hold personal data or fetch a stored answer. It is
// the start of the key's SHA-256, or empty if there is no key.
func (e *Exchange) Key() string {
	key := e.keys.inHeader(e.header)
	if key == "" && e.keys.Path != "" {
		content, _ := e.content()
		path := fields.Path(e.keys.Path)
		key = cmp.Or(path.Get(string(content)), path.Get(e.url.RawQuery))
	}
	if key == "" {
		return ""
	}
	return digest(key)
}

// Body decodes the request's body. It is zero for one that is too long, or has not all arrived.
func (e *Exchange) Body() judge.Body {
	content, whole := e.content()
	if !whole {
		return judge.Body{}
	}
	body := judge.ReadBody(e.header.Get("Content-Type"), content)
	for _, named := range []map[string][]string{e.header, e.url.Query()} {
		for name, values := range named {
			if mayBeKey.MatchString(name) && redact.Generated(values[0]) {
				body.IDs = append(body.IDs, digest(name+values[0]))
			}
		}
	}
	return body
}

// Fields has a digest of the path, and of each value in the query and the body: see judge.Fields.
func (e *Exchange) Fields() map[string]string {
	digests := map[string]string{}
	if content, whole := e.content(); whole {
		digests = judge.Fields(e.header.Get("Content-Type"), content)
	}
	for name, value := range judge.Fields("application/x-www-form-urlencoded", []byte(e.url.RawQuery)) {
		digests["?"+name] = value
	}
	digests["/"] = digest(e.url.Path)
	return digests
}

// BodyValues are not fit to print: they are for hiding in other text. A body that is too long, or
// has not all arrived, is not whole.
func (e *Exchange) BodyValues() (values []string, whole bool) {
	content, whole := e.content()
	return judge.Values(e.header.Get("Content-Type"), content), whole
}

// URLDigest is the same for requests with the same path and query.
func (e *Exchange) URLDigest() string { return digest(e.url.RequestURI()) }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}

// content undoes gzip, whose header holds the time at which it was written.
func (e *Exchange) content() (content []byte, whole bool) {
	content, whole = e.body.bytes()
	if whole && e.header.Get("Content-Encoding") == "gzip" {
		if unzipped, err := gzip.NewReader(bytes.NewReader(content)); err == nil {
			content, err = io.ReadAll(io.LimitReader(unzipped, maxBody+1))
			return content, err == nil && len(content) <= maxBody
		}
	}
	return content, whole
}

// Attempt is an exchange that is done, as the judge reads it. Its times count from since.
func (e *Exchange) Attempt(since time.Time) judge.Attempt {
	return judge.Attempt{
		Began: e.Began.Sub(since), Ended: e.Ended.Sub(since), Key: e.Key(), Body: e.Body(),
		End: e.End, Status: e.Status, RetryAfter: retry.ParseRetryAfter(e.retryAfter, e.Ended),
	}
}
