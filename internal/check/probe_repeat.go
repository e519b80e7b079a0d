package check

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// writeOnce is the first half of repeat.
func (t *trial) writeOnce(ctx context.Context) finding {
	if _, first := t.write(ctx); !first.confirmed {
		return t.firstWriteFailed(first)
	}
	return finding{verdict: Pass}
}

func (t *trial) repeat(ctx context.Context) finding {
	r, first := t.write(ctx)
	if !first.confirmed {
		return t.firstWriteFailed(first)
	}
	again := t.resend(ctx, r)
	t.refusesRepeats = again.refused()
	found := t.judgeReplay(ctx, "its repeat", first, again)
	if found.duplicate != "" {
		found.detail += " " + t.whereTheKeyWas()
	}
	if found.verdict != Pass || first.deferred() != again.deferred() {
		return found
	}
	if lacked := slices.Concat(lackedHeaders(first, again), lackedMembers(first.body, again.body)); len(lacked) > 0 {
		return Warn.because("%s The replay lacks %s. A client that lost the first answer never gets that: "+
			"store the whole answer with the key.", found.detail, t.secrets.excerpt(strings.Join(lacked, ", ")))
	}
	return found
}

func (t *trial) whereTheKeyWas() string {
	if t.endpoint.keyPath != "" {
		return fmt.Sprintf("The key was in the body, at %.60q.", t.endpoint.keyPath)
	}
	return fmt.Sprintf("The key was in %s; --key-header, --key-path and --quote-key change that.", t.endpoint.keyHeader)
}

// judgeReplay compares the answer to a repeat with the answer that confirmed the write.
func (t *trial) judgeReplay(ctx context.Context, what string, first, again answer) finding {
	seen := fmt.Sprintf("The write got %s, and %s got %s.", t.describe(first), what, t.describe(again))
	switch {
	case again.sameID(first):
		return Pass.because("%s", seen)
	case first.deferred() && again.accepted() && !again.deferred(), again.confirmed && again.deferred() && !first.deferred():
		return Pass.because("%s A 202 may name the job and not its result, so the ids were not compared.", seen)
	case again.confirmed:
		return Fail.because("%s One key made two writes, so a retry makes a duplicate.", seen).asDuplicate(seen)
	case again.mentions(first):
		return Warn.because("%s That names the first write, but only to a client that knows where to look: replay the first answer.", seen)
	case again.unjudgeable():
		return Inconclusive.because("%s", seen)
	case t.endpoint.deletes() && (again.status == http.StatusNotFound || again.status == http.StatusGone):
		return Warn.because("%s That is safe, but a client that lost the first answer must take it for a success.", seen)
	case (again.serverError() || again.status == http.StatusUnauthorized || again.status == http.StatusForbidden) && !t.newKeyWorks(ctx):
		return Inconclusive.because("%s A new key fails too.", seen)
	case first.id == "" && again.refused():
		return Warn.because("%s A client that lost the first answer may take that for a failure: replay the first answer.", seen)
	case first.id == "":
		return Fail.because("%s A client that lost the first answer never learns that its write was made: replay it.", seen)
	default:
		return Fail.because("%s A client that lost the first answer never learns the id: replay it.", seen)
	}
}

// incidentalHeader matches those that describe one exchange, and not the write.
var incidentalHeader = regexp.MustCompile(`(?i)^(date|age|via|vary|connection|keep-alive|transfer-encoding|content-length|retry-after|` +
	`expires|pragma|server|alt-svc)$|cache|rate-?limit|trace|timing|time$|duration|request-?id|correlation|debug|idempoten|replay|should-retry`)

func lackedHeaders(first, again answer) (lacked []string) {
	for _, name := range slices.Sorted(maps.Keys(first.header)) {
		if again.header[name] == nil && !incidentalHeader.MatchString(name) {
			lacked = append(lacked, "the header "+name)
		}
	}
	return lacked
}

// lackedMembers goes by names alone, and stays out of arrays: a replay may show a later state of the write.
func lackedMembers(first, again string) (lacked []string) {
	if !isJSON(first) {
		if strings.TrimSpace(first) != "" && strings.TrimSpace(again) == "" {
			return []string{"the body"}
		}
		return nil
	}
	kept := map[string]bool{}
	for _, path := range memberPaths(again, "", maxDepth) {
		kept[path] = true
	}
	parent := "\x00"
	for _, path := range memberPaths(first, "", maxDepth) {
		if !kept[path] && !strings.HasPrefix(path, parent) {
			lacked, parent = append(lacked, "the field "+path), path+"."
		}
	}
	return lacked
}

// memberPaths lists the members that are not null, each before those that it holds.
func memberPaths(text, prefix string, depth int) (paths []string) {
	if depth == 0 || jsontext.Value(text).Kind() != '{' {
		return nil
	}
	for _, f := range members(text) {
		if f.value != "null" {
			path := fmt.Sprintf("%s%.40s", prefix, f.name)
			paths = append(append(paths, path), memberPaths(f.value, path+".", depth-1)...)
		}
	}
	return paths
}
