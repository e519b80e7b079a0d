package check

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/check/fields"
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
	if lacked := t.lacked(first, again); len(lacked) > 0 {
		return Warn.because("%s The replay lacks %s. A client that lost the first answer never gets that: "+
			"store the whole answer with the key.", found.detail, strings.Join(lacked, ", "))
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

// lacked names the first few parts of an answer that its replay does not have.
func (t *trial) lacked(first, again answer) (lacked []string) {
	const most = 8
	for _, name := range slices.Sorted(maps.Keys(first.header)) {
		if again.header[name] == nil && !incidentalHeader.MatchString(name) {
			lacked = append(lacked, "the header "+t.secrets.Field(name))
		}
	}
	if fields.IsJSON(first.body) {
		for _, path := range lackedMembers(first.body, again.body, nil) {
			lacked = append(lacked, "the field "+t.secrets.Field(path...))
		}
	} else if strings.TrimSpace(first.body) != "" && strings.TrimSpace(again.body) == "" {
		lacked = append(lacked, "the body")
	}
	if len(lacked) > most {
		return append(lacked[:most], "and more")
	}
	return lacked
}

// lackedMembers goes by names alone, and stays out of arrays: a replay may show a later state of the write.
func lackedMembers(first, again string, parent []string) (lacked [][]string) {
	if len(parent) == fields.MaxDepth || jsontext.Value(first).Kind() != '{' {
		return nil
	}
	kept := map[string]string{}
	for _, f := range fields.Members(again) {
		kept[f.Name] = f.Value
	}
	for _, f := range fields.Members(first) {
		path := append(slices.Clip(parent), f.Name)
		if value := cmp.Or(kept[f.Name], "null"); value != "null" {
			lacked = append(lacked, lackedMembers(f.Value, value, path)...)
		} else if f.Value != "null" {
			lacked = append(lacked, path)
		}
	}
	return lacked
}
