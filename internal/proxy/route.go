package proxy

import (
	"regexp"
	"strings"
)

var (
	version = regexp.MustCompile(`^(v\d+\w{0,6}|oauth2)$`)
	signIn  = regexp.MustCompile(`(?i)/((access|refresh)?[_-]?token|refresh|log-?in|sign-?in|auth|authenticate)/?$`)
	// holdsMoney matches a path in which auth is the authorization of a payment.
	holdsMoney = regexp.MustCompile(`(?i)(pay|charge|card|order|transaction).*/auth/?$`)
)

// A Route is a method and a path, with * for each id in it. A call keeps its route from run to run.
type Route struct{ Method, Path string }

// Route takes any segment with a digit for an id, unless it is a version.
func (e *Exchange) Route() Route {
	segments := strings.Split(e.Path, "/")
	for i, segment := range segments {
		if strings.ContainsAny(segment, "0123456789") && !version.MatchString(segment) {
			segments[i] = "*"
		}
	}
	return Route{e.Method, strings.Join(segments, "/")}
}

func (r Route) String() string { return r.Method + " " + r.Path }

// Writes reports a method that is meant to change something.
func (r Route) Writes() bool { return writes(r.Method) }

// SignsIn reports what looks like a request for a token, which is a write and yet safe to repeat.
func (r Route) SignsIn() bool {
	return r.Writes() && signIn.MatchString(r.Path) && !holdsMoney.MatchString(r.Path)
}

// Resource is the first part of the path that is no prefix, version or id, such as orders in /api/v1/orders/7.
func (r Route) Resource() string {
	for segment := range strings.SplitSeq(r.Path, "/") {
		if segment != "" && segment != "api" && segment != "*" && !version.MatchString(segment) {
			return segment
		}
	}
	return ""
}
