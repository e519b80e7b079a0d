package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
)

const (
	maxDepth    = 16      // of indentation, and again of brackets
	maxMarks    = 12_000  // the library spends up to 2 KiB on each value, before any of them can be counted
	maxExpanded = 1 << 20 // bytes, with every alias written out
	valueSize   = 32      // what a value counts toward maxExpanded, besides its text

	quoteRemedy = "Put text that holds any of : # , [ ] { } or begins with one of ! & * > | in 'single quotes'."
)

// The library refuses this directive, though it reads a scenario the same under either version.
var newerDirective = regexp.MustCompile(`(?m)^\x{feff}?%YAML 1\.2`)

// parseYAML returns the one document of source as it is written, and its value, expanded.
func parseYAML(source []byte) (document, root *yaml.Node, err error) {
	if len(source) > MaxBytes {
		return nil, nil, place{line: 1}.error(fmt.Sprintf("the file is larger than %d KiB", MaxBytes>>10), "Shorten it.")
	}
	// The library takes CRLF after a comment for two lines.
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(source))
	text = newerDirective.ReplaceAllString(text, "%YAML 1.1")
	if err := checkCharacters(text); err != nil {
		return nil, nil, err
	}
	document = &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{null()}}
	loader, err := yaml.NewLoader(strings.NewReader(text), yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(maxDepth))))
	if err != nil {
		return nil, nil, err
	}
	for {
		var next yaml.Node
		switch err := loader.Load(&next); {
		case errors.Is(err, io.EOF):
			root, err = expand(document.Content[0], new(maxExpanded))
			return document, root, err
		case err != nil:
			return nil, nil, syntaxError(text, err)
		case isNull(next.Content[0]):
		case isNull(document.Content[0]):
			document = &next
		default:
			return nil, nil, place{line: next.Content[0].Line}.error("a second YAML document begins here", "Keep one document in a file: remove the --- above.")
		}
	}
}

// checkCharacters names the line of a bad character, which the library does not, and limits the marks.
func checkCharacters(text string) error {
	at, marks := place{line: 1}, 0
	for i, r := range text {
		switch {
		case r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			return at.error("the file is not UTF-8 text", "Save it as UTF-8.")
		case r == '\n':
			at.line++
		case unicode.IsControl(r) && r != '\t':
			return at.error(fmt.Sprintf("the control character %U is not allowed", r), "Remove it.")
		}
		if strings.ContainsRune("\n[]{},:-?&*!#\"'", r) {
			if marks++; marks > maxMarks {
				return at.error(fmt.Sprintf("more than %d lines and punctuation marks", maxMarks), "Shorten the file.")
			}
		}
	}
	return nil
}

func syntaxError(text string, err error) error {
	bad := &yaml.LoadError{Message: err.Error()}
	errors.As(err, &bad)
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	line, message := min(max(bad.Mark.Line, 1), len(lines)), "not valid YAML: "+bad.Message
	// A bracket, quote or colon that is missing is noticed only on a later line.
	if began := bad.ContextMark.Line; 0 < began && began < line && !strings.Contains(bad.ContextMsg, "block") {
		line, message = began, fmt.Sprintf("%s, between here and line %d", message, line)
	}
	at, remedy := place{line: line}, "Indent with spaces, and close every bracket and quote. "+quoteRemedy
	if line > 1 && strings.Contains(lines[line-2], "\u00a0") { // it joins that line to this one
		at.line--
	}
	switch text := lines[at.line-1]; {
	case strings.HasPrefix(bad.Message, "unknown anchor"):
		return place{line: line}.error(message, "Define the anchor, with &, above its first use.")
	case strings.Contains(text, "\u00a0"):
		remedy = "This line holds a no-break space, as text pasted from a web page may: type a plain space instead."
	case strings.HasPrefix(strings.TrimLeft(text, " "), "\t"):
		remedy = "This line is indented with a tab: use spaces."
	case strings.HasPrefix(text, "```"):
		remedy = "Remove the lines of ```, which belong to Markdown."
	}
	return at.error(message, remedy)
}

// expand copies a node in flow style, without comments, and with its aliases and merge keys written
// out. The library does that only on the way into Go values, which have no lines.
func expand(n *yaml.Node, bytesLeft *int) (*yaml.Node, error) {
	at, n := place{line: n.Line}, cmp.Or(n.Alias, n)
	if *bytesLeft -= valueSize + len(n.Value); *bytesLeft < 0 {
		return nil, at.error("the document is too large once its aliases are written out", "Use fewer aliases, and none inside its own anchor.")
	}
	if !strings.HasPrefix(n.ShortTag(), "!!") || n.Tag == "!" {
		return nil, at.error(fmt.Sprintf("%.40q is read as a YAML tag", n.Tag), quoteRemedy)
	}
	out := &yaml.Node{Kind: n.Kind, Style: n.Style | yaml.FlowStyle, Tag: n.Tag, Value: n.Value, Line: n.Line}
	for _, child := range n.Content {
		child, err := expand(child, bytesLeft)
		if err != nil {
			return nil, err
		}
		out.Content = append(out.Content, child)
	}
	if out.Kind == yaml.MappingNode {
		return out, merge(out)
	}
	return out, nil
}

// merge resolves the key << of a map: the map's own keys win, then those of the first source that has them.
func merge(m *yaml.Node) error {
	var own, inherited []*yaml.Node
	for pair := range slices.Chunk(m.Content, 2) {
		if pair[0].Value != "<<" {
			own = append(own, pair...)
			continue
		}
		sources := pair[1:]
		if pair[1].Kind == yaml.SequenceNode {
			sources = pair[1].Content
		}
		for _, source := range sources {
			if source.Kind != yaml.MappingNode {
				return place{line: pair[0].Line}.error("<< takes a map or a list of maps", "Write, for example, <<: *common.")
			}
			inherited = append(inherited, source.Content...)
		}
	}
	m.Content = nil
	seen := map[string]bool{}
	for pair := range slices.Chunk(slices.Concat(own, inherited), 2) {
		if key := pair[0]; !seen[key.Value] {
			m.Content, seen[key.Value] = append(m.Content, pair...), true
		} else if len(m.Content) < len(own) {
			return place{line: key.Line}.error(fmt.Sprintf("the key %.40q is given twice", key.Value), "Give each key once.")
		}
	}
	return nil
}

// indexOf is where a map's Content has the value of a key, or -1. The key stands just before it.
func indexOf(m *yaml.Node, key string) int {
	for i := 0; m.Kind == yaml.MappingNode && i < len(m.Content); i += 2 {
		if k := m.Content[i]; cmp.Or(k.Alias, k).Value == key {
			return i + 1
		}
	}
	return -1
}

func null() *yaml.Node         { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"} }
func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}
