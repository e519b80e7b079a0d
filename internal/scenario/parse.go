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
	"unicode/utf8"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario/rule"
	"github.com/retrylab/retrylab/internal/scenario/yamltree"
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
	tree, err := readTree(source)
	if err == nil {
		err = s.read(tree, opts)
	}
	if err != nil {
		return nil, inFile(file, err)
	}
	return s, nil
}

func readTree(source []byte) (*yamltree.Node, error) {
	if len(source) > MaxBytes {
		return nil, place{line: 1}.refuse(fmt.Sprintf("the file is larger than %d KiB", MaxBytes>>10), "Shorten it.")
	}
	return yamltree.Parse(source)
}

func (s *Scenario) read(tree *yamltree.Node, opts Options) error {
	if tree.Kind == yamltree.Null {
		return place{line: 1}.refuse("the file is empty: it needs load and lanes",
			"Start from a lesson: `retrylab scenarios lost-response` prints one.")
	}
	for _, e := range tree.Entries {
		if strings.HasPrefix(e.Key, "x-") { // a place to define anchors
			tree = tree.Without(e.Key)
		}
	}
	root := value{Node: tree, place: place{line: tree.Line}}
	load := root.child("load")
	if err := cmp.Or(
		root.checkKeys([]string{"name", "title", "story", "seed", "spotlight", "load", "faults", "defaults", "lanes", "expect", "guest"}),
		s.readHeading(root), s.readGuest(root.child("guest")),
		root.require("load", loadExample), decode(load, &s.Load), load.require("rate", "50"), load.require("duration", "2s"),
	); err != nil {
		return err
	}
	if err := s.readLanes(root, opts); err != nil {
		return err
	}
	var err error
	s.Expect, err = readRules(root.child("expect"), func(text string) (Rule, error) { return rule.ForRound(text, s.laneNames()) })
	err = cmp.Or(s.Load.checkTotals(load.place, len(s.Lanes)), s.Load.checkIntent(root.child("spotlight").place, s.Spotlight), err)
	if err == nil && opts.Live {
		return s.checkLive(root)
	}
	return err
}

func (s *Scenario) readHeading(root value) error {
	for _, e := range root.Entries {
		var err error
		switch v := root.child(e.Key); e.Key {
		case "name":
			err = readName(v, maxName, &s.Name)
		case "title":
			err = readText(v, &s.Title)
			if s.Title = strings.Join(strings.Fields(s.Title), " "); utf8.RuneCountInString(s.Title) > maxTitle {
				err = v.refuse(fmt.Sprintf("longer than %d characters", maxTitle), "Move the rest to the story.")
			}
		case "story":
			err = readText(v, &s.Story)
		case "seed":
			seed, bad := strconv.ParseUint(v.Text, 10, 64)
			if s.Seed = lane.Seed(seed); bad != nil {
				err = v.isNot("a whole number from 0 to 2^64 - 1", "1")
			}
		case "spotlight":
			err = whole(0, MaxIntents, "17")(v, reflect.ValueOf(&s.Spotlight).Elem())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Scenario) readGuest(v value) (err error) {
	s.Guest.Expect, err = readRules(v.child("expect"), rule.ForLane)
	return cmp.Or(v.checkKeys([]string{"expect"}), err)
}

func readName(v value, most int, into *string) error {
	if v.Text == "" || len(v.Text) > most || notInName.MatchString(v.Text) {
		return v.isNot(fmt.Sprintf("a name of 1 to %d lower-case letters, digits and hyphens", most), "same-key")
	}
	*into = v.Text
	return nil
}

// readText refuses the control characters that YAML's escapes can spell, since text goes to terminals.
func readText(v value, into *string) error {
	if v.Kind == yamltree.Map || v.Kind == yamltree.List {
		return v.refuse(describe(v.Node)+" is not text", "Put the text in 'single quotes'.")
	}
	if strings.ContainsFunc(v.Text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		return v.refuse("the text holds a control character", "Remove it.")
	}
	*into = v.Text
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
