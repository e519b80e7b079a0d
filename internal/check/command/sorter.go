package command

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/retrylab/retrylab/internal/proxy"
)

// sorter tells the retries of a call from the program's other requests.
//
// A later request can resemble the first in three ways. Each counts only if, with no fault, the
// program never sent two requests that resemble each other in that way.
type sorter struct {
	attempts []*request
	// record has the lookups too.
	record []*request
	// others went to the same route, and are no attempts.
	others []*request
	// strayed means that the call's body was written to a route that the program did not use with no fault.
	strayed bool
	reads   map[proxy.Route]int
	signs   []likeness
}

type likeness func(first, later *request) bool

func sameKey(a, b *request) bool { return a.Key != "" && a.Key == b.Key }

func identical(a, b *request) bool {
	return a.url == b.url && a.Body.Digest != "" && a.Body.Digest == b.Body.Digest
}

func sameContent(a, b *request) bool {
	return !a.Body.Empty && a.Body.Digest != "" && a.Body.Digest == b.Body.Digest
}

// sameIn compares only some fields, since a retry may draw its ids anew.
func sameIn(names []string) likeness {
	return func(a, b *request) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return a.fields[name] != b.fields[name] })
	}
}

func sharedFields(a, b *request) (names []string) {
	for name, value := range a.fields {
		if b.fields[name] == value {
			names = append(names, name)
		}
	}
	return names
}

// add reports whether the request is an attempt of the call.
func (s *sorter) add(c *call, q *request) bool {
	switch {
	case !c.has(q):
		s.addRead(c, q)
		if unusual := q.matched && q.route.Writes() && c.usual[q.route] == 0; unusual && len(s.attempts) > 0 {
			s.strayed = s.strayed || sameContent(s.attempts[0], q)
		}
		return false
	case len(s.attempts) == 0:
		s.learnSigns(c, q)
	case !slices.ContainsFunc(s.signs, func(alike likeness) bool { return alike(s.attempts[0], q) }):
		s.others = append(s.others, q)
		return false
	}
	s.attempts, s.record = append(s.attempts, q), append(s.record, q)
	return true
}

func (s *sorter) learnSigns(c *call, first *request) {
	// Calls that are made at once arrive in any order, so the first need not be the same one as before.
	closest := slices.MaxFunc(c.operations, func(a, b *request) int {
		return cmp.Compare(len(sharedFields(a, first)), len(sharedFields(b, first)))
	})
	for _, alike := range []likeness{sameKey, identical, sameIn(sharedFields(closest, first))} {
		if !slices.ContainsFunc(c.operations, func(other *request) bool { return other != closest && alike(closest, other) }) {
			s.signs = append(s.signs, alike)
		}
	}
}

// addRead takes a read for a lookup if it is of the same resource, and was not made with no fault.
func (s *sorter) addRead(c *call, q *request) {
	if s.reads == nil {
		s.reads = map[proxy.Route]int{}
	}
	s.reads[q.route]++
	if len(s.attempts) > 0 && s.attempts[0].route.Writes() && !q.route.Writes() && s.reads[q.route] > c.usual[q.route] && q.route.Resource() == s.attempts[0].route.Resource() {
		s.record = append(s.record, q)
	}
}

// movedPut reports a PUT that was retried at another path. The id in its path does the work of a
// key, so with a new one it is no safer than a POST.
func (s *sorter) movedPut() bool {
	return slices.ContainsFunc(s.attempts, func(q *request) bool {
		return q.route.Method == http.MethodPut && q.fields["/"] != s.attempts[0].fields["/"]
	})
}

// surplus reports more requests to the route, besides the attempts, than there were with no fault.
// They may be retries that could not be told as such.
func (r *run) surplus() bool {
	return len(operations(r.sorter.others)) > len(r.call.operations)-1
}

// coincides reports that what was taken for retries may be the program's next operations, alike by
// chance: it did all of its work, and sent just as many requests as with no fault.
func (r *run) coincides() bool {
	attempts := r.sorter.attempts
	unkeyed := len(slices.DeleteFunc(slices.Clone(attempts[1:]), func(q *request) bool { return sameKey(attempts[0], q) }))
	return unkeyed > 0 && r.failure == "" && !r.incomplete() && 1+unkeyed+len(operations(r.sorter.others)) == len(r.call.operations)
}
