package rule

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/types"

	"github.com/retrylab/retrylab/internal/scenario/suggest"
)

// vetter visits a rule whose types expr has worked out, each node after those within it. expr
// bounds a rule's memory but not its time, so this refuses what could run long. It also words a
// wrong name better than expr does, and finds the values worth showing.
type vetter struct {
	scope types.Map
	lanes []string

	err         *Error
	readsReport bool
	named       []string // lanes
	shown       []ast.Node
}

func summaries() []string {
	return []string{"all", "any", "count", "len", "max", "mean", "median", "min", "none", "one", "sum"}
}

func functions() []string {
	return append(summaries(), "abs", "ceil", "filter", "first", "float", "floor", "int", "last", "map", "round")
}

func (v *vetter) refuse(message, remedy string) { v.err = cmp.Or(v.err, &Error{message, remedy}) }

// Visit keeps the first error.
func (v *vetter) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		v.identifier(n)
	case *ast.MemberNode:
		v.member(n)
	case *ast.BinaryNode:
		v.binary(n)
	case *ast.ConditionalNode:
		v.wantSingle(n.Exp1, n.Exp2)
	case *ast.ArrayNode:
		v.wantSingle(n.Nodes...)
	case *ast.PredicateNode:
		v.loop(n)
	case *ast.BuiltinNode:
		if v.function(n.Name); slices.Contains(summaries(), n.Name) {
			v.shown = append(v.shown, n)
		}
	case *ast.CallNode:
		v.err = nil // it took the function's name for a field's
		v.refuse("unknown function "+n.Callee.String(), suggest.OneOf(n.Callee.String(), functions()))
	case *ast.VariableDeclaratorNode, *ast.SequenceNode, *ast.MapNode:
		v.err = &Error{"variables, sequences and maps are not supported", example}
	}
}

func (v *vetter) function(name string) {
	if !slices.Contains(functions(), name) {
		v.refuse("unknown function "+name, suggest.OneOf(name, functions()))
	}
}

// identifier also explains a rule that stands in the wrong expect list.
func (v *vetter) identifier(n *ast.IdentifierNode) {
	v.readsReport, v.shown = true, append(v.shown, n)
	switch name := n.Value; {
	case v.scope[name] != nil:
	case laneFields()[name] != nil:
		v.refuse(name+" is a field of a lane", fmt.Sprintf("Write lanes[%q].%s, or move the rule into a lane.", v.lanes[0], name))
	case roundFields(nil)[name] != nil:
		v.refuse(name+" is not a field of a lane", "Move the rule to the expect at the top level.")
	default:
		v.refuse("unknown field "+name, suggest.OneOf(name, slices.Sorted(maps.Keys(v.scope))))
	}
}

func (v *vetter) member(n *ast.MemberNode) {
	v.shown = append(v.shown, n)
	name, named := n.Property.(*ast.StringNode)
	switch ofLanes := v.lanes != nil && n.Node.String() == "lanes"; {
	case ofLanes && !named:
		v.refuse("a lane is chosen by its name in quotes", fmt.Sprintf("Write, for example, lanes[%q].", v.lanes[0]))
	case ofLanes && !slices.Contains(v.lanes, name.Value):
		v.refuse(fmt.Sprintf("no lane is named %q", name.Value), suggest.OneOf(name.Value, v.lanes))
	case ofLanes:
		v.named = append(v.named, name.Value)
	case isList(n.Node) && named, isGroup(n.Node) && !named:
		v.refuse(fmt.Sprintf("%s has no part %s", n.Node, n.Property), example)
	case isGroup(n.Node) && !slices.Contains(namesIn(n.Node), name.Value):
		v.refuse("unknown field "+name.Value, suggest.OneOf(name.Value, namesIn(n.Node)))
	}
}

func (v *vetter) binary(n *ast.BinaryNode) {
	_, withNil := n.Right.(*ast.NilNode)
	withNil = withNil && n.Operator != "??"
	switch {
	case n.Operator == "..":
		v.refuse("ranges are not supported", "Compare with both ends, as in `400 <= attempts <= 600`.")
	case n.Operator == "matches":
		v.refuse("patterns are not supported", "Use contains, startsWith or endsWith.")
	case n.Operator == "in":
		v.wantSingle(n.Left)
	case !withNil:
		v.wantSingle(n.Left, n.Right)
	}
}

// loop refuses a body that goes through a list of the report, and shows none of the body's values.
func (v *vetter) loop(n *ast.PredicateNode) {
	v.wantSingle(n.Node)
	ast.Find(n.Node, func(within ast.Node) bool {
		v.shown = slices.DeleteFunc(v.shown, func(shown ast.Node) bool { return shown == within })
		call, isCall := within.(*ast.BuiltinNode)
		search, isBinary := within.(*ast.BinaryNode)
		if isCall && call.Name != "len" && slices.ContainsFunc(call.Arguments, isList) ||
			isBinary && isList(search.Right) && reflect.TypeOf(search.Right) != reflect.TypeFor[*ast.ArrayNode]() {
			v.refuse("a loop within a loop is not supported", "Write a rule for each.")
		}
		return false
	})
}

// wantSingle refuses a whole group or list of the report where one value belongs.
func (v *vetter) wantSingle(nodes ...ast.Node) {
	for _, node := range nodes {
		if isGroup(node) {
			v.refuse(node.String()+" is a group of fields, not one value", suggest.OneOf("", namesIn(node)))
		} else if isList(node) {
			v.refuse(node.String()+" is a list, not one value", "Pick an item, or use a function such as len or sum.")
		}
	}
}

func isList(n ast.Node) bool  { return n.Type().Kind() == reflect.Slice }
func isGroup(n ast.Node) bool { return n.Type().Kind() == reflect.Map && n.Nature().TypeData != nil }

func namesIn(group ast.Node) []string { return slices.Sorted(maps.Keys(group.Nature().Fields)) }
