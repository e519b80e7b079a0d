package scenario

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

var (
	validPath = regexp.MustCompile(`^[a-z][a-z0-9-]{0,31}(\.[a-z][a-z0-9-]{0,31}|\[\d{1,4}\]){0,7}$`)
	// The library loses a comment right after an opening bracket or an anchor, but not one on the next line.
	fragileComment = regexp.MustCompile(`([\[{]|&[\w-]+)[ \t]+#`)
)

const maxFragileComments = 64 // the text is parsed again for each

// draft is a YAML document that is being edited, with its comments, anchors and aliases.
// An edit that cannot be made leaves its error in the reading.
type draft struct {
	document *yaml.Node
	*reading
}

func newDraft(source []byte) (draft, error) {
	document, root, err := parseYAML(source)
	if err != nil {
		return draft{}, err
	}
	for _, at := range slices.Backward(fragileComment.FindAllIndex(source, maxFragileComments)) {
		moved := slices.Concat(source[:at[1]-1], []byte("\n"), source[at[1]-1:])
		// The pattern can also match inside text, which must not change.
		if safer, same, err := parseYAML(moved); err == nil && equal(root, same) {
			source, document = moved, safer
		}
	}
	return draft{document, &reading{}}, nil
}

// text writes the draft out, and checks that it reads back as it is meant.
func (d draft) text() ([]byte, error) {
	walk(d.document, func(n *yaml.Node) {
		for i, child := range n.Content {
			if n.Style&yaml.FlowStyle != 0 && isNull(child) {
				child.Value = "null" // the library would write '', which is text
			}
			inBrackets := child.Kind != yaml.ScalarNode && (child.Style&yaml.FlowStyle != 0 || len(child.Content) == 0)
			if n.Kind == yaml.MappingNode && i%2 == 1 && inBrackets { // the library would drop the key's comment
				key := n.Content[i-1]
				key.LineComment, child.LineComment = "", joinLines(key.LineComment, child.LineComment)
			}
		}
	})
	text, dumpErr := yaml.Dump(d.document, yaml.WithLineWidth(-1), yaml.WithCompactSeqIndent(false))
	_, root, err := parseYAML(text)
	if dumpErr != nil || err != nil || !equal(root, d.value().node) {
		return nil, place{}.error("the changed scenario cannot be written out exactly, or is too large", "Make this change in the YAML itself.")
	}
	return text, nil
}

// value is an expanded copy of the whole draft.
func (d draft) value() value { return valueOf(expanded(d.document.Content[0]), place{}) }

// reach returns the node at path and its parent, once no alias shares them. It adds the keys that
// are missing if create is true, and otherwise returns nil for them, as it does for a bad path.
func (d draft) reach(path string, create bool) (parent, n *yaml.Node) {
	if !validPath.MatchString(path) {
		d.fail(place{}.error(fmt.Sprintf("%.70q is not a path", path), "Write, for example, lanes[1].client.key."))
		return nil, nil
	}
	n = d.document.Content[0]
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		i, notIndex := strconv.Atoi(step)
		switch {
		case notIndex == nil && (n.Kind != yaml.SequenceNode || i >= len(n.Content)):
			d.fail(noSuchItem(path))
			return nil, nil
		case notIndex == nil:
		case n.Kind == yaml.SequenceNode:
			d.fail(place{path: path}.error("a list has no keys", "Pick an item, as in lanes[0]."))
			return nil, nil
		case !create && indexOf(expanded(n), step) < 0:
			return nil, nil
		default:
			i = d.ownKey(n, step)
		}
		if parent, n = n, n.Content[i]; n.Alias != nil {
			d.replace(n, expanded(n))
		}
		d.unshare(n)
	}
	return parent, n
}

// ownKey makes n a map that spells out key, with the value that it had through <<, if any.
func (d draft) ownKey(n *yaml.Node, key string) (index int) {
	if n.Kind != yaml.MappingNode {
		d.replace(n, &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle})
	}
	if indexOf(n, key) < 0 {
		n.Content = append(n.Content, scalar(key), valueOf(expanded(n), place{}).child(key).node)
	}
	return indexOf(n, key)
}

// unshare writes out every alias of n.
func (d draft) unshare(n *yaml.Node) {
	if n.Anchor == "" {
		return
	}
	walk(d.document, func(alias *yaml.Node) {
		if alias.Alias == n {
			d.replace(alias, expanded(n))
		}
	})
	n.Anchor = ""
}

// replace gives n another value, and leaves it its comments.
func (d draft) replace(n, with *yaml.Node) {
	walk(n, d.unshare)
	n.Kind, n.Style, n.Tag, n.Value, n.Content, n.Alias = with.Kind, with.Style, with.Tag, with.Value, with.Content, nil
}

func (d draft) append(path string, item *yaml.Node) {
	_, list := d.reach(path, true)
	if list == nil {
		return
	}
	switch items := d.valueOf(list, place{path: path}).list("[]"); {
	case len(items) == 0:
		d.replace(list, &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle})
	case items[0].node.Kind == yaml.MappingNode && item.Kind == yaml.MappingNode:
		item.Style = items[0].node.Style
	}
	list.Content = append(list.Content, item)
}

func (d draft) remove(path string) {
	parent, n := d.reach(path, false)
	if n == nil {
		return
	}
	last := slices.Index(parent.Content, n)
	first, width := last, 1
	if parent.Kind == yaml.MappingNode {
		first, width = last-1, 2
	}
	removed := parent.Content[first]
	walk(removed, d.unshare)
	walk(n, d.unshare)
	parent.Content = slices.Delete(parent.Content, first, last+1)

	// The comments above and below may be about the neighbours too.
	comment := &d.document.FootComment
	if first < len(parent.Content) {
		comment = &parent.Content[first].HeadComment
		*comment = joinLines(removed.HeadComment, removed.FootComment, *comment)
	} else {
		if first > 0 {
			comment = &parent.Content[first-width].FootComment
		}
		*comment = joinLines(*comment, removed.HeadComment, removed.FootComment)
	}
	if i := indexOf(parent, "<<"); i >= 0 && indexOf(expanded(parent), removed.Value) >= 0 {
		inherited := expanded(&yaml.Node{Kind: yaml.MappingNode, Content: parent.Content[i-1 : i+1]})
		deleteKey(inherited, removed.Value)
		d.replace(parent.Content[i], inherited)
	}
}

func noSuchItem(path string) error {
	return place{path: path}.error("no such item", "Items are counted from 0.")
}

func deleteKey(m *yaml.Node, key string) {
	if i := indexOf(m, key); i >= 0 {
		m.Content = slices.Delete(m.Content, i-1, i+1)
	}
}

// expanded is expand for a part of a draft. It is null if an edit has made the draft too
// large; draft.text then reports that.
func expanded(n *yaml.Node) *yaml.Node {
	if out, err := expand(n, new(maxExpanded)); err == nil {
		return out
	}
	return null()
}

func walk(n *yaml.Node, visit func(*yaml.Node)) {
	visit(n)
	for _, child := range n.Content {
		walk(child, visit)
	}
}

func equal(a, b *yaml.Node) bool {
	return isNull(a) && isNull(b) || a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, equal)
}

func joinLines(lines ...string) string {
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}
