package check

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/check/redact"
)

var (
	authScheme = regexp.MustCompile(`^(?i:bearer|basic|token) +`)
	notInName  = regexp.MustCompile(`[^A-Z0-9]+`)
)

// A Variable stands in the curl lines for something that is not printed.
type Variable struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
}

// variables name the parts of requests that are not printed. Any value of a header or a query may
// be a secret, so all are treated alike.
type variables map[string]variable

type variable struct{ meaning, value string }

// define gives names a prefix, so that none is the shell's own, such as PATH.
func (v variables) define(name, meaning, value string) piece {
	base := "CHECK_" + strings.Trim(notInName.ReplaceAllString(strings.ToUpper(fmt.Sprintf("%.40s", name)), "_"), "_")
	name = base
	for n := 2; v[name].meaning != "" && v[name].value != value; n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	v[name] = variable{redact.Printable(meaning), value}
	return piece{variable: name}
}

func (v variables) list() []Variable {
	list := []Variable{}
	for _, name := range slices.Sorted(maps.Keys(v)) {
		list = append(list, Variable{name, v[name].meaning})
	}
	return list
}

// hide leaves the marks in a value, which a script fills in.
func (v variables) hide(name, meaning, value string) (w word) {
	parts := strings.Split(value, uniqueMark)
	for i, part := range parts {
		if i > 0 {
			w = append(w, piece{text: uniqueMark})
		}
		switch {
		case len(parts) == 1:
			w = append(w, v.define(name, meaning, part))
		case part != "" && i == 0:
			w = append(w, v.define(name, meaning+", before {{unique}}", part))
		case part != "":
			w = append(w, v.define(name, meaning+", after {{unique}}", part))
		}
	}
	return w
}

// hideURL leaves out the user and password, which travel in the Authorization header.
func (v variables) hideURL(address *url.URL, whose string) word {
	w := literal((&url.URL{Scheme: address.Scheme, Host: address.Host}).String())
	for i, segment := range strings.Split(address.EscapedPath(), "/")[1:] {
		if redact.Generated(strings.ReplaceAll(segment, uniqueMark, "")) {
			w = slices.Concat(w, literal("/"), v.hide("PATH", fmt.Sprintf("part %d of the path of %s", i+1, whose), segment))
		} else {
			w = append(w, piece{text: "/" + segment})
		}
	}
	separator := "?"
	for pair := range strings.FieldsFuncSeq(address.RawQuery, func(r rune) bool { return r == '&' }) {
		if name, value, _ := strings.Cut(redact.Printable(pair), "="); strings.Trim(value, "=") != "" {
			w = slices.Concat(w, literal(separator+name+"="), v.hide("QUERY_"+name, "the value of "+name+" in "+whose, value))
		} else {
			w = slices.Concat(w, literal(separator), v.hide("QUERY", "the bare part of the query of "+whose, pair))
		}
		separator = "&"
	}
	return w
}

func (v variables) hideHeaders(prefix, whose string, header http.Header) (words []word) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if name == "Content-Type" {
			continue
		}
		for _, value := range header[name] {
			scheme := authScheme.FindString(value)
			meaning := fmt.Sprintf("%s %s header's value", whose, name)
			if scheme != "" {
				meaning += ", after " + strings.TrimSpace(scheme)
			}
			words = append(words, word{{text: name + ": " + scheme}, v.define(prefix+name, meaning, value[len(scheme):])})
		}
	}
	return words
}
