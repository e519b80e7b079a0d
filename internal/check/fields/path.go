package fields

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// A Path is a place in a JSON body or a form. items.0.key, items[0][key], JSONPath's
// $.items[0].key and jq's .items[0].key are all the same one.
type Path string

func (p Path) trimmed() string { return strings.TrimPrefix(strings.TrimPrefix(string(p), "$."), ".") }

func (p Path) names() []string { return splitName(p.trimmed()) }

// Valid reports a path that lacks no name.
func (p Path) Valid() bool {
	return len(p.names()) > 0 && !slices.Contains(strings.Split(p.trimmed(), "."), "")
}

// Get returns the string or number at the path, or "" if there is none. A number keeps its
// digits: as floats, two long ids could become one.
func (p Path) Get(text string) string {
	if !IsJSON(text) {
		pair, _ := p.inForm(text)
		return unescape(pair.Value)
	}
	for _, name := range p.names() {
		f, _ := member(text, name)
		text = f.Value
	}
	switch jsontext.Value(text).Kind() {
	case '"':
		return unquote(text)
	case '0':
		return text
	default:
		return ""
	}
}

// Set puts a string at the path. What is missing is added.
func (p Path) Set(text, value string) (string, error) {
	if IsJSON(text) {
		return setInJSON(text, p.names(), quote(value))
	}
	if pair, found := p.inForm(text); found {
		return pair.Replace(text, url.QueryEscape(value)), nil
	}
	if _, err := url.ParseQuery(text); err != nil || strings.ContainsAny(text, "{<\n") {
		return "", errors.New("the body is neither valid JSON nor a form")
	}
	return strings.TrimPrefix(text+"&"+url.Values{p.trimmed(): {value}}.Encode(), "&"), nil
}

func (p Path) inForm(text string) (Field, bool) {
	names := p.names()
	for _, l := range formLeaves(text) {
		if slices.Equal(l.Path, names) {
			return l.Field, true
		}
	}
	return Field{}, false
}

func member(text, name string) (Field, bool) {
	for _, f := range Members(text) {
		if f.Name == name {
			return f, true
		}
	}
	return Field{}, false
}

func setInJSON(text string, names []string, value string) (string, error) {
	kind := jsontext.Value(text).Kind()
	if len(names) == 0 {
		if kind == '{' || kind == '[' {
			return "", errors.New("it names an object or an array, not a string")
		}
		return value, nil
	}
	if f, found := member(text, names[0]); found {
		changed, err := setInJSON(f.Value, names[1:], value)
		return f.Replace(text, changed), err
	}
	if kind != '{' {
		return "", fmt.Errorf("the body has no object to hold %.40q", names[0])
	}
	for i, name := range slices.Backward(names) {
		if value = quote(name) + ":" + value; i > 0 {
			value = "{" + value + "}"
		}
	}
	if len(Members(text)) > 0 {
		value += ","
	}
	return strings.Replace(text, "{", "{"+value, 1), nil
}

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // it replaces invalid UTF-8 and goes on
	return string(quoted)
}
