package lane

import (
	"encoding/json"
	"reflect"

	"github.com/retrylab/retrylab/internal/fault"
)

// commonKeys is a Fault without its methods: its JSON has the keys that every kind takes.
type commonKeys Fault

// MarshalJSON writes one flat object. It has the keys of every kind, so that a report always has the same keys.
func (f Fault) MarshalJSON() ([]byte, error) {
	var blank []fault.Action
	for _, d := range fault.All() {
		blank = append(blank, d.Action)
	}
	return f.flatten(blank)
}

// flatten joins the keys of others with the fault's, which win.
func (f Fault) flatten(others []fault.Action) ([]byte, error) {
	common, err := json.Marshal(commonKeys(f))
	if err != nil {
		return nil, err
	}
	keys := map[string]json.RawMessage{}
	for _, action := range append(others, f.Action) {
		if action == nil {
			continue
		}
		text, err := json.Marshal(action)
		if err == nil {
			err = json.Unmarshal(text, &keys)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := json.Unmarshal(common, &keys); err != nil {
		return nil, err
	}
	return json.Marshal(keys)
}

func (f *Fault) UnmarshalJSON(text []byte) error {
	if err := json.Unmarshal(text, (*commonKeys)(f)); err != nil {
		return err
	}
	blank := f.Kind.Descriptor().Action
	if blank == nil {
		return nil
	}
	action := reflect.New(reflect.TypeOf(blank))
	err := json.Unmarshal(text, action.Interface())
	f.Action = action.Elem().Interface().(fault.Action)
	return err
}

// tokenFault leaves out the keys of other kinds, since a token travels with every request.
type tokenFault struct{ Fault }

func (f tokenFault) MarshalJSON() ([]byte, error) { return f.flatten(nil) }
