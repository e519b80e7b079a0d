package shop

import (
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	HeaderKey      = "Idempotency-Key"
	HeaderReplayed = "Idempotent-Replayed"
	HeaderTimeout  = "Request-Timeout-Ms"
	HeaderAttempt  = "Retrylab-Attempt"

	// KeyTTL is how long a key is kept unless a lane says otherwise.
	KeyTTL = 24 * time.Hour

	maxKeyLength = 255
)

// ParseKey reads Idempotency-Key, bare or as a structured-field string in double quotes.
func ParseKey(header http.Header) (string, *Problem) {
	values := header[HeaderKey]
	if len(values) == 0 {
		return "", KeyMissing.Problem("send an Idempotency-Key header: one key for each order, the same on every retry")
	}
	key, wellFormed := unquote(values[0])
	switch length := utf8.RuneCountInString(key); {
	case len(values) > 1:
		return "", KeyInvalid.Problem("Idempotency-Key is given more than once")
	case !wellFormed:
		return "", KeyInvalid.Problem(`a quoted Idempotency-Key must end with its quote and may escape only \" and \\`)
	case length < 1 || length > maxKeyLength:
		return "", KeyInvalid.Problem("Idempotency-Key must have 1 to 255 characters")
	case !utf8.ValidString(key) || strings.ContainsFunc(key, unicode.IsControl):
		return "", KeyInvalid.Problem("Idempotency-Key must be UTF-8 text without control characters")
	}
	return key, nil
}

// quoted is a string of RFC 9651.
var quoted = regexp.MustCompile(`^"((?:[^"\\]|\\["\\])*)"$`)

// unquote undoes that quoting, and returns a value with no opening quote as it is.
func unquote(value string) (key string, wellFormed bool) {
	if match := quoted.FindStringSubmatch(value); match != nil {
		return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(match[1]), true
	}
	return value, !strings.HasPrefix(value, `"`)
}

// ParseTimeout reads a Request-Timeout-Ms value. One too large for a duration is the largest.
func ParseTimeout(value string) (time.Duration, *Problem) {
	if value == "" || strings.Trim(value, "0123456789") != "" {
		return 0, BadRequest.Problem(HeaderTimeout + " must be a whole number of milliseconds, such as 1500")
	}
	ms, _ := strconv.ParseUint(value, 10, 64) // out of range, it gives the largest
	return time.Duration(min(ms, math.MaxInt64/uint64(time.Millisecond))) * time.Millisecond, nil
}

// FormatTimeout rounds up, so that the caller's own limit fires before the one it hands on.
func FormatTimeout(left time.Duration) string {
	ms := max(left, 0) / time.Millisecond
	if left%time.Millisecond > 0 {
		ms++
	}
	return strconv.FormatInt(int64(ms), 10)
}
