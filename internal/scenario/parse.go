package scenario

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/retrylab/retrylab/internal/scenario/rule"
)

const (
	maxName     = 64
	maxTitle    = 200
	loadExample = "{rate: 50, duration: 2s}"
)

// notInName keeps names fit for metric labels, tenants and URLs.
var notInName = regexp.MustCompile(`[^a-z0-9-]+`)

// Options say how far the text is trusted.
type Options struct {
	// AllowVia lets a lane send its load to a loopback address of the text's choosing.
	AllowVia bool
	// KnownVia lists the addresses that a lane may use even without AllowVia.
	KnownVia []string
	// Live adds the lab's limits.
	Live bool
}

// Parse reads and checks a scenario. file names it in errors, and gives the default name. Every
// error is an *Error.
func Parse(file string, source []byte, opts Options) (*Scenario, error) {
	s := &Scenario{Name: nameOf(file), Seed: 1, Load: Load{Arrivals: Even}, Source: bytes.Clone(source)}
	_, tree, err := parseYAML(source)
	if err == nil {
		err = s.read(tree, opts)
	}
	if err != nil {
		return nil, inFile(file, err)
	}
	return s, nil
}

func (s *Scenario) read(tree *yaml.Node, opts Options) error {
	if isNull(tree) {
		return place{line: 1}.refuse("the file is empty: it needs load and lanes",
			"Start from a lesson: `retrylab scenarios lost-response` prints one.")
	}
	root := valueOf(tree, place{line: tree.Line})
	for _, key := range root.keys() {
		if strings.HasPrefix(key, "x-") { // a place to define anchors
			deleteKey(tree, key)
		}
	}
	s.HasName = root.Has("name")
	load := root.child("load")
	if err := cmp.Or(
		decode(root, s, "faults", "defaults", "lanes", "expect", "lesson"),
		root.require("load", loadExample), load.require("rate", "50"), load.require("duration", "2s"),
	); err != nil {
		return err
	}
	if err := s.readLanes(root, opts); err != nil {
		return err
	}
	var err error
	s.Expect, err = readRules(root.child("expect"), func(text string) (rule.Rule, error) { return rule.ForRound(text, s.laneNames()) })
	err = cmp.Or(s.Load.checkTotals(load.place, len(s.Lanes)), s.Load.checkIntent(root.child("spotlight").place, s.Spotlight), err,
		s.readLesson(root.child("lesson")))
	if err == nil && opts.Live {
		return s.checkLive(root)
	}
	return err
}

func readSeed(v value, into reflect.Value) error {
	seed, err := strconv.ParseUint(v.Text, 10, 64)
	if err != nil {
		return v.isNot("a whole number from 0 to 2^64 - 1", "1")
	}
	into.SetUint(seed)
	return nil
}

func name(most int) reader {
	return func(v value, into reflect.Value) error {
		if v.Text == "" || len(v.Text) > most || notInName.MatchString(v.Text) {
			return v.isNot(fmt.Sprintf("a name of 1 to %d lower-case letters, digits and hyphens", most), "same-key")
		}
		into.SetString(v.Text)
		return nil
	}
}

// readText refuses the control characters that YAML's escapes can spell, since text goes to terminals.
func readText(v value, into reflect.Value) error {
	if v.isMap() || v.isList() {
		return v.refuse(v.describe()+" is not text", "Put the text in 'single quotes'.")
	}
	if strings.ContainsFunc(v.Text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		return v.refuse("the text holds a control character", "Remove it.")
	}
	into.SetString(v.Text)
	return nil
}

func nameOf(file string) string {
	base := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(base), "-"), "-")
	if name == "" {
		return "scenario"
	}
	return name[:min(len(name), maxName)]
}
