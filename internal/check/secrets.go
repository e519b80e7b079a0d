package check

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// minMasked is the shortest value that is searched for in other text. Shorter ones match by chance.
	minMasked     = 4
	maxExcerpt    = 160
	maxBodySecret = 32 // members of a body; one with more is not printed at all
	secretNames   = `[\w%\[\]-]*(?i:passw|secret|token|key|auth|card|cvc|cvv|signature)[\w%\[\]-]*`
)

var (
	authScheme = regexp.MustCompile(`^(?i:bearer|basic|token) +`)
	notInName  = regexp.MustCompile(`[^A-Z0-9]+`)
	// secretField captures the name and value of a JSON member or form field that sounds secret.
	secretField = regexp.MustCompile(`"(` + secretNames + `)"\s*:\s*(?:"((?:[^"\\]|\\.)+)"|(\d+))|(?:^|&)(` + secretNames + `)=([^&]+)`)
)

// A Variable stands in the curl lines for something that is not printed.
type Variable struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
}

// secrets are the parts of the requests that must not be printed, and the variables that stand
// for them. Any header or query value may be one, so all are treated alike.
type secrets struct {
	url      word
	otherURL word
	headers  [2][]word         // the first user's and the second's
	values   map[string]string // by variable
	meaning  map[string]string // by variable
	masked   []string          // longest first
}

func findSecrets(e *endpoint, b bodies) *secrets {
	s := &secrets{values: map[string]string{}, meaning: map[string]string{}}
	s.url = s.hideURL(e.url)
	if e.otherURL != nil {
		s.otherURL = s.hideURL(e.otherURL)
	}
	s.headers = [2][]word{s.hideHeaders("", "the", e.header), s.hideHeaders("OTHER_", "the second user's", e.otherHeader)}
	for _, b := range []*body{b.original, b.changed, b.invalid, b.other} {
		if b != nil {
			s.hideBody(b.text)
		}
	}
	slices.SortFunc(s.masked, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	s.masked = slices.Compact(s.masked)
	return s
}

// variable names a value. Names get a prefix, so that none is the shell's own, such as PATH.
func (s *secrets) variable(name, meaning, value string) piece {
	base := "CHECK_" + strings.Trim(notInName.ReplaceAllString(strings.ToUpper(fmt.Sprintf("%.40s", name)), "_"), "_")
	name = base
	for n := 2; s.meaning[name] != "" && s.values[name] != value; n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	s.values[name], s.meaning[name] = value, printable(meaning)
	return piece{variable: name}
}

func (s *secrets) hide(name, meaning, value string) piece {
	s.mask(value)
	return s.variable(name, meaning, value)
}

// hideAroundMarks leaves the marks in a value, which a script fills in.
func (s *secrets) hideAroundMarks(name, meaning, value string) (w word) {
	marks := anyMark.FindAllString(value, -1)
	for i, part := range anyMark.Split(value, -1) {
		switch {
		case len(marks) == 0:
			w = append(w, s.hide(name, meaning, part))
		case part != "" && i == 0:
			w = append(w, s.hide(name, meaning+", before {{unique}}", part))
		case part != "":
			w = append(w, s.hide(name, meaning+", after {{unique}}", part))
		}
		if i < len(marks) {
			w = append(w, piece{text: marks[i]})
		}
	}
	return w
}

// mask notes a value in each spelling in which an endpoint is likely to echo it.
func (s *secrets) mask(value string) {
	if len(value) < minMasked {
		return
	}
	quoted, _ := json.Marshal(value, jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), lenient())
	s.masked = append(s.masked, value, url.QueryEscape(value), string(quoted[1:len(quoted)-1]), strings.ReplaceAll(value, "/", `\/`))
	if plain, err := url.QueryUnescape(value); err == nil {
		s.masked = append(s.masked, plain)
	}
}

// hideURL leaves out the user and password, which travel in the Authorization header.
func (s *secrets) hideURL(address *url.URL) word {
	w := literal((&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path, RawPath: address.RawPath}).String())
	separator := "?"
	for pair := range strings.FieldsFuncSeq(address.RawQuery, func(r rune) bool { return r == '&' }) {
		if name, value, _ := strings.Cut(pair, "="); strings.Trim(value, "=") != "" {
			name = printable(name)
			w = append(append(w, piece{text: separator + name + "="}), s.hideAroundMarks("QUERY_"+name, "the value of "+name+" in the URL", value)...)
		} else {
			w = append(w, piece{text: separator}, s.hide("QUERY", "the bare part of the URL's query", pair))
		}
		separator = "&"
	}
	return w
}

func (s *secrets) hideHeaders(prefix, whose string, header http.Header) []word {
	var words []word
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
			credential := value[len(scheme):]
			s.maskParts(name, credential)
			words = append(words, word{{text: name + ": " + scheme}, s.hide(prefix+name, meaning, credential)})
		}
	}
	return words
}

// maskParts covers what an endpoint takes out of a header: each cookie, or a user and password.
func (s *secrets) maskParts(name, credential string) {
	switch name {
	case "Cookie":
		for cookie := range strings.SplitSeq(credential, ";") {
			_, value, _ := strings.Cut(cookie, "=")
			s.mask(value)
		}
	case "Authorization":
		if plain, err := base64.StdEncoding.DecodeString(credential); err == nil {
			user, password, _ := strings.Cut(string(plain), ":")
			s.mask(user)
			s.mask(password)
		}
		if _, afterScheme, found := strings.Cut(credential, " "); found {
			s.mask(afterScheme)
		}
	}
}

// hideBody reports false if the body cannot be shown without a secret.
func (s *secrets) hideBody(text string) (word, bool) {
	var w word
	shown := 0
	matches := secretField.FindAllStringSubmatchIndex(text, maxBodySecret)
	for _, match := range matches {
		at := slices.DeleteFunc(match[2:], func(i int) bool { return i < 0 })
		name, value := text[at[0]:at[1]], text[at[2]:at[3]]
		w = append(append(w, piece{text: text[shown:at[2]]}), s.hideAroundMarks("BODY_"+name, "the value of "+name+", as the body spells it", value)...)
		shown = at[3]
	}
	w = append(w, piece{text: text[shown:]})
	leaks := slices.ContainsFunc(w, func(p piece) bool { return s.redact(p.text) != p.text })
	return w, !leaks && len(matches) < maxBodySecret
}

func (s *secrets) redact(text string) string {
	for _, value := range s.masked {
		text = strings.ReplaceAll(text, value, "***")
	}
	return text
}

// excerpt makes foreign text fit to print: one short line, with no secret and no control character.
func (s *secrets) excerpt(text string) string {
	line := []rune(printable(strings.Join(strings.Fields(s.redact(text)), " ")))
	if len(line) > maxExcerpt {
		return string(line[:maxExcerpt]) + "…"
	}
	return string(line)
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
