package check

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"uuid"

	"github.com/retrylab/retrylab/internal/check/redact"
)

// A script turns trials into commands for a POSIX shell, and notes the variables that they need.
type script struct {
	endpoint  *endpoint
	variables variables
}

func (s script) commands(steps []step) []string {
	var commands []string
	keys, uniques := map[string]string{}, map[string]string{}
	for _, st := range steps {
		// The time completes each value, so the lines show the flaw each time that they are run.
		if keys[st.key] == "" {
			keys[st.key] = "key" + strconv.Itoa(len(keys)+1)
			commands = append(commands, fmt.Sprintf("%s=%.26s$(date +%%s)", keys[st.key], uuid.NewV4().String()))
		}
		if uniques[st.unique] == "" && strings.Contains(st.body.text+s.url(st).String(), uniqueMark) {
			uniques[st.unique] = "unique" + strconv.Itoa(len(uniques)+1)
			commands = append(commands, fmt.Sprintf("%s=%.5s$(date +%%s)", uniques[st.unique], st.unique))
		}
		curl := s.curl(st, map[string]string{keyMark: keys[st.key], uniqueMark: uniques[st.unique]})
		if st.atOnce {
			curl = fmt.Sprintf("for i in $(seq %d); do\n%s &\ndone; wait", burstSize, curl)
		}
		if st.replyLost {
			commands = append(commands, "# For the next request only, lose the dependency's replies: see `retrylab proxy --help`.")
		}
		commands = append(commands, curl)
	}
	return commands
}

func (s script) url(st step) word {
	if st.otherURL {
		return s.variables.hideURL(s.endpoint.otherURL, "--other-url")
	}
	return s.variables.hideURL(s.endpoint.url, "the URL")
}

func (s script) headers(st step) []word {
	if st.otherUser {
		return s.variables.hideHeaders("OTHER_", "the second user's", s.endpoint.otherHeader)
	}
	return s.variables.hideHeaders("", "the", s.endpoint.header)
}

// curl is given the shell variable of each mark.
func (s script) curl(st step, marks map[string]string) string {
	e, c := s.endpoint, command(`curl -sSg -w ' %{http_code}\n'`)
	add := func(flag string, argument word) { c.add(flag + " " + argument.quoted(marks)) }
	if e.method != http.MethodPost {
		c.add("-X " + e.method)
	}
	if st.hangUp > 0 {
		c.add(fmt.Sprintf("--max-time %.3f", max(st.hangUp.Seconds(), 0.002)))
	}
	c.add(s.url(st).quoted(marks))
	if e.tls.RootCAs != nil {
		add("--cacert", word{s.variables.define("CACERT", "the file given as --cacert", "")})
	}
	for _, header := range s.headers(st) {
		add("-H", header)
	}
	if e.keyPath == "" {
		add("-H", literal(e.keyHeader+": "+e.keyQuote()+keyMark+e.keyQuote()))
	}
	if !e.hasBody(st.request) {
		return string(c)
	}
	add("-H", literal("Content-Type: "+redact.Printable(e.contentType)))
	flag := "--data-binary"
	if strings.HasPrefix(e.contentType, formType) {
		flag = "--data" // it drops the file's last line end, as the check does
	}
	switch {
	case st.body.file == "":
		add("--data-raw", literal(st.body.text))
	case anyMark.MatchString(st.body.text):
		c.add(flag + " @-")
		return fmt.Sprintf("sed \"%s\" < %s |\n%s", fillScript(st.body.text, marks), s.file(st.body).quoted(nil), c)
	default:
		add(flag, append(literal("@"), s.file(st.body)...))
	}
	return string(c)
}

// file is the user's own, or else a variable for the copy that they must make of it.
func (s script) file(b *body) word {
	if len(b.edits) == 0 {
		return literal(b.file)
	}
	meaning := "the path of a copy of " + b.file + ", " + strings.Join(b.edits, " and ")
	return word{s.variables.define("FILE", meaning, meaning)}
}

// fillScript is for sed, and does to a file what request.fill does to a body.
func fillScript(text string, marks map[string]string) string {
	var edits []string
	if strings.Contains(text, keyMark) {
		edits = append(edits, "s/{{key}}/$"+marks[keyMark]+"/g")
	}
	if strings.Contains(text, uniqueMark) {
		edits = append(edits, "s/{{ *unique *}}/$"+marks[uniqueMark]+"/g")
	}
	return strings.Join(edits, "; ")
}
