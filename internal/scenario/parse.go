package scenario

import (
	"bytes"
	"path/filepath"
	"regexp"
	"strings"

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
	if err != nil {
		return nil, inFile(file, err)
	}
	root := valueOf(tree, place{line: tree.Line})
	if s.read(root, opts); root.err != nil {
		return nil, inFile(file, root.err)
	}
	return s, nil
}

func (s *Scenario) read(root value, opts Options) {
	if isNull(root.node) {
		root.fail(place{line: 1}.error("the file is empty: it needs load and lanes",
			"Start from a lesson: `retrylab scenarios lost-response` prints one."))
	}
	for _, key := range root.keys() {
		if strings.HasPrefix(key, "x-") { // a place to define anchors
			deleteKey(root.node, key)
		}
	}
	s.HasName = root.has("name")
	decode(root, s, "faults", "defaults", "lanes", "expect", "lesson")
	load := root.require("load", loadExample)
	load.require("rate", "50")
	load.require("duration", "2s")
	s.readLanes(root, opts)
	if root.err != nil { // the rest needs a lane
		return
	}
	root.fail(s.Load.checkTotals(load.place, len(s.Lanes)))
	root.fail(s.Load.checkIntent(root.child("spotlight").place, s.Spotlight))
	s.Expect = readRules(root.child("expect"), func(text string) (rule.Rule, error) { return rule.ForRound(text, s.laneNames()) })
	s.readLesson(root.child("lesson"))
	if opts.Live {
		s.checkLive(root)
	}
}

func nameOf(file string) string {
	base := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(base), "-"), "-")
	if name == "" {
		return "scenario"
	}
	return name[:min(len(name), maxName)]
}
