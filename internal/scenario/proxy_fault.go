package scenario

import (
	"errors"
	"fmt"
	"slices"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
)

// ParseProxyFault reads the value of --fault: a fault that acts on a request, without the keys that
// need a round. Every error is an *Error.
func ParseProxyFault(text string) (lane.Fault, error) {
	const example = "'{kind: drop-response, probability: 0.3}'"
	_, tree, err := parseYAML([]byte(text))
	if err != nil {
		return lane.Fault{}, inFile("--fault", err)
	}
	v := valueOf(tree, place{})
	if !v.isMap() {
		return lane.Fault{}, place{path: "--fault"}.error(v.describe()+" is not a map", "Write, for example, --fault "+example+".")
	}
	f := readProxyFault(v)
	if e, refused := errors.AsType[*Error](v.err); refused {
		e.File, e.Line = "--fault", 0
	}
	return f, v.err
}

func readProxyFault(v value) lane.Fault {
	for _, key := range []string{"at", "first", "intent"} {
		if v.has(key) {
			v.child(key).refuse("only a scenario's fault has this key", "Remove it, and choose the requests with --match and probability.")
		}
	}
	var onRequests []fault.Kind
	for _, d := range fault.All() {
		switch d.Action.(type) {
		case fault.Delaying, fault.OnRequest:
			onRequests = append(onRequests, d.Kind)
		}
	}
	if kind := fault.Kind(v.child("kind").text); kind.Descriptor().Kind != "" && !slices.Contains(onRequests, kind) {
		v.child("kind").refuse(fmt.Sprintf("%s does not act on a request, so a proxy cannot cause it", kind), fmt.Sprintf("Use one of %v.", onRequests))
	}
	v.node.Content = append(v.node.Content, scalar("at"), scalar(string(shop.Orders))) // the reader needs a place, and the proxy has only one
	return readFault(v)
}
