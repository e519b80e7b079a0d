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
	var parts []any
	for _, d := range fault.All() {
		parts = append(parts, d.Action)
	}
	return joinObjects(append(parts, f.Action, commonKeys(f))...)
}

// joinObjects writes the keys of several structs as one JSON object. The last value of a key wins.
func joinObjects(parts ...any) ([]byte, error) {
	keys := map[string]json.RawMessage{}
	for _, part := range parts {
		text, err := json.Marshal(part)
		if err == nil {
			err = json.Unmarshal(text, &keys)
		}
		if err != nil {
			return nil, err
		}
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

func (f tokenFault) MarshalJSON() ([]byte, error) { return joinObjects(f.Action, commonKeys(f.Fault)) }
