package lane

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"

	"github.com/retrylab/retrylab/internal/fault"
)

// commonKeys is a Fault without its methods: its JSON has the keys that every kind takes.
type commonKeys Fault

// MarshalJSON writes one flat object. It has the keys of every kind, so that a report always has the same keys.
func (f Fault) MarshalJSON() ([]byte, error) {
	var blanks []any
	for _, d := range fault.All() {
		blanks = append(blanks, d.Action)
	}
	return joinObjects(append(blanks, f.Action, commonKeys(f))...)
}

// joinObjects makes one JSON object of the keys of several. Where two have a key, the later wins.
func joinObjects(objects ...any) ([]byte, error) {
	keys := map[string]json.RawMessage{}
	for _, object := range objects {
		var own map[string]json.RawMessage
		text, err := json.Marshal(object)
		if err := cmp.Or(err, json.Unmarshal(text, &own)); err != nil {
			return nil, err
		}
		maps.Copy(keys, own)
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
