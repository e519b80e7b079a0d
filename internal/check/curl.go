package check

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/jedib0t/go-pretty/v6/text"
)

const (
	maxInlineBody = 2 << 10
	// maxQuoted is the most columns of text in one pair of quotes; a line can break between pairs.
	maxQuoted = 80
)

// A word is one argument of a shell command.
type word []piece

// A piece is either literal text or a variable's name.
type piece struct{ text, variable string }

func literal(text string) word { return word{{text: text}} }

// String is for reading; quoted is for a shell.
func (w word) String() string {
	var b strings.Builder
	for _, p := range w {
		b.WriteString(p.text)
		if p.variable != "" {
			b.WriteString("$" + p.variable)
		}
	}
	return b.String()
}

// fill puts a shell variable in the place of each mark.
func (w word) fill(variables map[string]string) (filled word) {
	for _, p := range w {
		if p.variable != "" {
			filled = append(filled, p)
			continue
		}
		marks := anyMark.FindAllString(p.text, -1)
		for i, part := range anyMark.Split(p.text, -1) {
			if filled = append(filled, piece{text: part}); i < len(marks) {
				filled = append(filled, piece{variable: variables[marks[i]]})
			}
		}
	}
	return filled
}

// quoted returns parts that a POSIX shell reads as the word when nothing stands between them.
func (w word) quoted() []string {
	var parts []string
	for _, p := range w {
		if p.variable != "" {
			parts = append(parts, `"$`+p.variable+`"`)
		}
		part := ""
		for _, r := range p.text {
			if text.StringWidth(part) >= maxQuoted {
				parts, part = append(parts, "'"+part+"'"), ""
			}
			part += strings.ReplaceAll(string(r), "'", `'\''`)
		}
		if part != "" {
			parts = append(parts, "'"+part+"'")
		}
	}
	if parts == nil {
		return []string{"''"}
	}
	return parts
}

// A command is shell text that breaks its lines to fit the terminal.
type command struct {
	text   string
	column int
}

// add appends a flag, which may be empty, and its argument.
func (c *command) add(flag string, argument word) {
	const lastColumn = width - len(` \`)
	parts := argument.quoted()
	parts[0] = strings.TrimPrefix(flag+" ", " ") + parts[0]
	if c.column+1+text.StringWidth(strings.Join(parts, "")) > lastColumn {
		c.text, c.column = c.text+" \\\n ", 1
	}
	parts[0] = " " + parts[0]
	for _, part := range parts {
		// Inside a word, the next line cannot be indented.
		if c.column+text.StringWidth(part) > lastColumn {
			c.text, c.column = c.text+"\\\n", 0
		}
		c.text, c.column = c.text+part, c.column+text.StringWidth(part)
	}
}

// A script turns trials into commands for a POSIX shell, and notes the variables that they need.
type script struct {
	endpoint *endpoint
	secrets  *secrets
	used     map[string]bool
}

func newScript(e *endpoint, s *secrets) *script {
	return &script{endpoint: e, secrets: s, used: map[string]bool{}}
}

func (s *script) commands(steps []step) []string {
	var commands []string
	keys, uniques := map[string]string{}, map[string]string{}
	for _, st := range steps {
		// The time completes each value, so the lines show the flaw each time that they are run.
		if keys[st.key] == "" {
			keys[st.key] = "key" + strconv.Itoa(len(keys)+1)
			commands = append(commands, fmt.Sprintf("%s=%.26s$(date +%%s)", keys[st.key], uuid.NewString()))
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

func (s *script) url(st step) word {
	if st.otherURL {
		return s.secrets.otherURL
	}
	return s.secrets.url
}

// curl is given the shell variable of each mark.
func (s *script) curl(st step, variables map[string]string) string {
	c := command{text: `curl -sSg -w ' %{http_code}\n'`}
	if s.endpoint.method != http.MethodPost {
		c.text += " -X " + s.endpoint.method
	}
	if st.hangUp > 0 {
		c.text += fmt.Sprintf(" --max-time %.3f", max(st.hangUp.Seconds(), 0.002))
	}
	c.column = len(c.text)
	add := func(flag string, argument word) {
		for _, p := range argument {
			if _, known := s.secrets.meaning[p.variable]; known {
				s.used[p.variable] = true
			}
		}
		c.add(flag, argument.fill(variables))
	}
	add("", s.url(st))
	if s.endpoint.tls.RootCAs != nil {
		add("--cacert", word{s.secrets.variable("CACERT", "the file given as --cacert", "")})
	}
	headers := s.secrets.headers[0]
	if st.otherUser {
		headers = s.secrets.headers[1]
	}
	for _, header := range headers {
		add("-H", header)
	}
	if quote := s.endpoint.keyQuote(); s.endpoint.keyPath == "" {
		add("-H", literal(s.endpoint.keyHeader+": "+quote+keyMark+quote))
	}
	if !s.endpoint.hasBody(st.request) {
		return c.text
	}
	add("-H", literal("Content-Type: "+printable(s.endpoint.contentType)))
	flag, data := s.data(st.body)
	if flag == "--data-raw" || !anyMark.MatchString(st.body.text) {
		add(flag, data)
		return c.text
	}
	add(flag, literal("@-"))
	file := data[1].variable
	s.used[file] = true
	return fmt.Sprintf("sed \"s/{{key}}/$%s/g; s/{{unique}}/${%s}/g\" \"$%s\" |\n%s",
		variables[keyMark], cmp.Or(variables[uniqueMark], "unique-"), file, c.text)
}

// data gives the body in place where it can be printed, and otherwise asks for a file.
func (s *script) data(b *body) (flag string, argument word) {
	line := b.text
	if printable(line) != line {
		line = compact(line)
	}
	if len(line) <= maxInlineBody && printable(line) == line {
		if w, ok := s.secrets.hideBody(line); ok {
			return "--data-raw", w
		}
	}
	meaning := "a file that holds " + b.name
	if s.endpoint.keyPath != "" {
		meaning += ", with {{key}} as its key"
	}
	return "--data-binary", word{{text: "@"}, s.secrets.variable("FILE", meaning, b.name)}
}

func (s *script) variables() []Variable {
	variables := []Variable{}
	for _, name := range slices.Sorted(maps.Keys(s.used)) {
		variables = append(variables, Variable{name, s.secrets.meaning[name]})
	}
	return variables
}
