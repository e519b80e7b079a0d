package scenario

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
)

func reference(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../../docs/scenarios.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheReferencesExamplesAreValid(t *testing.T) {
	examples := regexp.MustCompile("(?s)```yaml(.*?)```").FindAllStringSubmatch(reference(t), -1)
	if len(examples) == 0 {
		t.Fatal("found no example")
	}
	for _, example := range examples {
		if _, err := Parse("example", []byte(example[1]), Options{}); err != nil {
			t.Error(err)
		}
	}
}

func TestEverySettingHasAReaderAndIsInTheReference(t *testing.T) {
	text := reference(t)
	var visit func(block reflect.Type)
	visit = func(block reflect.Type) {
		for _, f := range fieldsOf(reflect.New(block).Elem()) {
			if !strings.Contains(text, "`"+f.key+"`") {
				t.Errorf("docs/scenarios.md lacks %s.%s", f.owner, f.key)
			}
			inner, setting := f.into.Type(), readKey(f.owner+"."+f.key, valueOf(null(), place{}), f.into.Interface())
			if kind := inner.Kind(); setting == nil && kind != reflect.Struct {
				t.Errorf("readKey lacks %s.%s", f.owner, f.key)
			} else if setting != nil && !reflect.TypeOf(setting).ConvertibleTo(inner) {
				t.Errorf("readKey gives %s.%s a %T", f.owner, f.key, setting)
			} else if kind == reflect.Pointer || kind == reflect.Slice {
				inner = inner.Elem()
			}
			if inner.Kind() == reflect.Struct {
				visit(inner)
			}
		}
	}
	visit(reflect.TypeFor[lane.Settings]())
	visit(reflect.TypeFor[Scenario]())
	visit(reflect.TypeFor[Lesson]())
	visit(reflect.TypeFor[Task]())
	visit(reflect.TypeFor[Control]())
}

func TestEveryFaultAndItsKeysAreInTheReference(t *testing.T) {
	text := reference(t)
	for _, d := range fault.All() {
		_, row, found := strings.Cut(text, "| `"+string(d.Kind)+"` |")
		row, _, _ = strings.Cut(row, "\n")
		for _, key := range d.Keys {
			found = found && strings.Contains(row, "`"+key.Name+"`")
		}
		if !found {
			t.Errorf("docs/scenarios.md lacks the fault %s, or one of its keys", d.Kind)
		}
	}
}
