package server

import (
	"encoding"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/retrylab/retrylab/internal/shop"
)

const (
	defaultPage = 100
	// MaxPage is the most that a page of orders or charges holds.
	MaxPage = 1000
)

// Page reads the `after` and `limit` of a listing. It refuses any other parameter but filters,
// since a search with a misspelt one would find everything.
func (r *Request) Page(after encoding.TextUnmarshaler, filters ...string) (limit int, problem *shop.Problem) {
	query, err := url.ParseQuery(r.HTTP.URL.RawQuery)
	if err != nil {
		return 0, shop.BadRequest.Problem("the query is not URL-encoded: " + err.Error())
	}
	known := slices.Concat(filters, []string{"after", "limit"})
	for name := range query {
		if !slices.Contains(known, name) {
			return 0, shop.BadRequest.Problem(fmt.Sprintf("unknown parameter %.64q; the parameters are %s", name, strings.Join(known, ", ")))
		}
	}
	if query.Has("after") {
		if err := after.UnmarshalText([]byte(query.Get("after"))); err != nil {
			return 0, shop.BadRequest.Problem("after: " + err.Error())
		}
	}
	if !query.Has("limit") {
		return defaultPage, nil
	}
	limit, err = strconv.Atoi(query.Get("limit"))
	if err != nil || limit < 1 {
		return 0, shop.BadRequest.Problem(fmt.Sprintf("limit must be a whole number from 1; a page holds at most %d", MaxPage))
	}
	return min(limit, MaxPage), nil
}
