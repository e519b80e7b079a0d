package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/retrylab/retrylab/internal/scenario/suggest"
)

// value is a node of a document that is being read. Whatever finds it wrong calls refuse and goes
// on, so that only the caller of the whole reading checks for an error.
type value struct {
	node *yaml.Node
	// text is a scalar as it was spelled. It is converted here, so that 2.7 never becomes 2 unseen.
	text string
	// word, such as none, may be written in place of a number.
	word string
	place
	*reading
}

// reading is what the values of one document share.
type reading struct {
	// err is the first refusal. Later ones may only follow from it.
	err error
	// places has where each field, known by its address or its faultIndex, was last set.
	places map[any]place
}

// valueOf begins the reading of a document.
func valueOf(n *yaml.Node, at place) value { return (&reading{places: map[any]place{}}).valueOf(n, at) }

func (r *reading) valueOf(n *yaml.Node, at place) value {
	v := value{node: n, place: at, reading: r}
	if !isNull(n) {
		v.text = n.Value
	}
	return v
}

// fail keeps err, unless it is nil or comes after another.
func (r *reading) fail(err error) { r.err = cmp.Or(r.err, err) }

// lastSet returns the place of whichever field was set furthest down the file. It lets a check
// that spans several settings point at a line.
func (r *reading) lastSet(fields ...any) (last place) {
	for _, field := range fields {
		if at := r.places[field]; at.line > last.line {
			last = at
		}
	}
	return last
}

func (v value) refuse(message, remedy string) { v.fail(v.error(message, remedy)) }

func (v value) refuseAsNot(what, example string) {
	v.refuse(v.describe()+" is not "+what, v.example(example))
}

func (v value) isMap() bool  { return v.node.Kind == yaml.MappingNode }
func (v value) isList() bool { return v.node.Kind == yaml.SequenceNode }

// has reports whether v is a map with that key.
func (v value) has(key string) bool { return indexOf(v.node, key) >= 0 }

func (v value) keys() (keys []string) {
	for i := 0; v.isMap() && i < len(v.node.Content); i += 2 {
		keys = append(keys, v.node.Content[i].Value)
	}
	return keys
}

// child is the value of a key. It is null, on the map's own line, if the key is absent.
func (v value) child(key string) value {
	if i := indexOf(v.node, key); i >= 0 {
		return v.valueOf(v.node.Content[i], v.key(key, v.node.Content[i-1].Line))
	}
	return v.valueOf(null(), v.key(key, v.line))
}

// require is child for a key that must be there.
func (v value) require(key, example string) value {
	child := v.child(key)
	if !v.has(key) {
		child.refuse("missing", child.example(example))
	}
	return child
}

// list returns the items of a list. A key with nothing after it has none.
func (v value) list(example string) (items []value) {
	if !v.isList() && !isNull(v.node) {
		v.refuseAsNot("a list", example)
		return nil
	}
	for i, item := range v.node.Content {
		items = append(items, v.valueOf(item, v.item(i, item.Line)))
	}
	return items
}

// atMost refuses the first item that is too many, and returns those before it.
func atMost(items []value, most int, plural, remedy string) []value {
	if len(items) > most {
		items[most].refuse(fmt.Sprintf("more than %d %s", most, plural), remedy)
	}
	return items[:min(len(items), most)]
}

// checkKeys refuses anything but a map of known keys, or nothing at all.
func (v value) checkKeys(known []string) {
	if !v.isMap() && !isNull(v.node) {
		v.refuse(v.describe()+" is not a map", "Write `key: value` pairs, with the keys "+strings.Join(known, ", ")+".")
	}
	keys := v.keys()
	if i := slices.IndexFunc(keys, func(key string) bool { return !slices.Contains(known, key) }); i >= 0 {
		v.child(keys[i]).refuse("unknown key", suggest.OneOf(keys[i], known))
	}
}

// describe names a value in a message.
func (v value) describe() string {
	switch {
	case v.isMap():
		return "a map"
	case v.isList():
		return "a list"
	case isNull(v.node):
		return "an empty value"
	default:
		return fmt.Sprintf("%.70q", v.text)
	}
}

func (v value) example(text string) string {
	switch {
	case strings.HasPrefix(v.path, "--"):
		return fmt.Sprintf("Write, for example, `%s %s`.", v.path, text)
	case v.word != "":
		return fmt.Sprintf("Write, for example, `%[1]s: %[2]s` or `%[1]s: %[3]s`.", v.lastKey(), text, v.word)
	default:
		return fmt.Sprintf("Write, for example, `%s: %s`.", v.lastKey(), text)
	}
}
