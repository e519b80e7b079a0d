package scenario_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/scenarios"
)

const editable = `# top
title: 订单, it's here
story: |
  # A heading
  'Tis: text
load: {rate: 50, duration: 2s} # load
faults:
  - {at: orders, kind: reset, probability: 0.3}
  - at: gateway # hop
    kind: cut-body
lanes:
  # first
  - name: a
    client: &shared
      attempts: 3 # three
      timeouts: {server: 300ms}
  - name: b
    client: *shared
  - name: c
    client:
      <<: *shared
      key: none # no key
    expect: [duplicates == 0]
expect:
  - lanes["a"].orders > 0
  - lanes.b.orders > lanes["a"].orders
  - lanes["c"].orders > 0
# end
`

func TestAnEditChangesOnlyTheTextThatItMust(t *testing.T) {
	const shared = "{attempts: 3, timeouts: {server: 300ms}}"
	for name, c := range map[string]struct {
		change scenario.Change
		diff   []string // old and new text, in turn
	}{
		"set in flow":  {scenario.Set("load.rate", "75"), []string{"rate: 50", "rate: 75"}},
		"set in block": {scenario.Set("faults[1].at", "orders"), []string{"at: gateway", "at: orders"}},
		"add to flow":  {scenario.Set("faults[0].enabled", "false"), []string{"0.3}", "0.3, enabled: false}"}},
		"add to block": {scenario.Set("faults[1].first", "1"), []string{"cut-body\n", "cut-body\n    first: 1\n"}},
		"create maps": {scenario.Set("lanes[1].gateway.pool.size", "2"),
			[]string{"client: *shared\n", "client: *shared\n    gateway: {pool: {size: 2}}\n"}},
		"text stays text":     {scenario.Set("title", `"a: [b] # 'c'"`), []string{"订单, it's here", `"a: [b] # 'c'"`}},
		"replace a literal":   {scenario.Set("story", `"x\ny"`), []string{"|\n  # A heading\n  'Tis: text", `"x\ny"`}},
		"remove first":        {scenario.Remove("load.rate"), []string{"rate: 50, ", ""}},
		"remove last":         {scenario.Remove("faults[0].probability"), []string{", probability: 0.3", ""}},
		"remove beside dash":  {scenario.Remove("faults[1].at"), []string{"at: gateway # hop\n    ", ""}},
		"remove what is not":  {scenario.Remove("lanes[0].orders.payment.key"), nil},
		"remove a fault":      {scenario.Remove("faults[1]"), []string{"  - at: gateway # hop\n    kind: cut-body\n", ""}},
		"remove an only item": {scenario.Remove("lanes[2].expect[0]"), []string{"[duplicates == 0]", "[]"}},
		"append a fault": {scenario.Append("faults", "{at: orders, kind: reset}"),
			[]string{"cut-body\n", "cut-body\n  - {at: orders, kind: reset}\n"}},
		"append to no list": {scenario.Append("lanes[1].faults", "{at: orders, kind: reset}"),
			[]string{"client: *shared\n", "client: *shared\n    faults: [{at: orders, kind: reset}]\n"}},
		"add a lane": {scenario.AddLane("d"), []string{"== 0]\n", "== 0]\n  - name: d\n"}},
		"copy a lane": {scenario.CopyLane(2, "d"),
			[]string{"== 0]\n", "== 0]\n  - name: d\n    client: {key: none, attempts: 3, timeouts: {server: 300ms}}\n"}},
		"rename a lane": {scenario.Set("lanes[2].name", "z"), []string{"name: c", "name: z", "  - lanes[\"c\"].orders > 0\n", ""}},
		"through an alias": {scenario.Set("lanes[1].client.attempts", "5"),
			[]string{"client: *shared", "client: {attempts: 5, timeouts: {server: 300ms}}"}},
		"over a merged key": {scenario.Set("lanes[2].client.attempts", "5"), []string{"# no key\n", "# no key\n      attempts: 5\n"}},
		"remove a merged key": {scenario.Remove("lanes[2].client.attempts"),
			[]string{"<<: *shared", "<<: {timeouts: {server: 300ms}}"}},
		"under an anchor": {scenario.Set("lanes[0].client.attempts", "5"),
			[]string{"3 # three", "5 # three", "*shared", shared, " &shared", ""}},
		"remove the lane with the anchor": {scenario.RemoveLane(0), []string{
			"  - name: a\n    client: &shared\n      attempts: 3 # three\n      timeouts: {server: 300ms}\n", "",
			"*shared", shared,
			"  - lanes[\"a\"].orders > 0\n  - lanes.b.orders > lanes[\"a\"].orders\n", "",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			want := strings.NewReplacer(c.diff...).Replace(editable)
			for _, lineEnd := range []string{"\n", "\r\n"} {
				got, err := scenario.Edit([]byte(strings.ReplaceAll(editable, "\n", lineEnd)), c.change)
				if err != nil || string(got) != want {
					t.Fatalf("got %v\n%s\nwant\n%s", err, got, want)
				}
			}
		})
	}
}

func TestNoEditLosesACommentOrChangesText(t *testing.T) {
	const source = `# c01

# c02
title: first # c03
story: "a [ # b \U0001F600"
load: { # c04
  rate: 1, # c05
  duration: 1s, arrivals: even}

# c06
x-client: &client # c07
  attempts: 2 # c08
  # c09

faults: # c10
defaults: {orders: }
lanes: # c11
  # c12
  - name: a # c13
    client: *client # c14
    faults: # c15
      - {at: orders, kind: reset}

  # c16
  - name: b
    client: # c17
      budget: none # c18
    expect: [ # c19
      lost == 0]
  # c20
  - name: c
# c21
`
	plain := strings.Replace(source, "a [ # b", "a", 1)
	for _, source := range []string{source, plain} {
		for name, change := range map[string]scenario.Change{
			"scalar":        scenario.Set("load.rate", "2"),
			"alias":         scenario.Set("lanes[0].client.attempts", "3"),
			"anchor":        scenario.Set("x-client.attempts", "3"),
			"scalar to map": scenario.Set("lanes[1].client.budget", "{tokens: 3}"),
			"empty list":    scenario.Append("faults", "{at: orders, kind: reset}"),
			"only item":     scenario.Remove("lanes[0].faults[0]"),
			"last lane":     scenario.RemoveLane(2),
			"new lane":      scenario.CopyLane(1, "d"),
		} {
			edited, err := scenario.Edit([]byte(source), change)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			same(t, mustParse(t, string(edited)).Story, mustParse(t, source).Story)
			for i := 1; i <= 21; i++ {
				if comment := fmt.Sprintf("# c%02d", i); strings.Count(string(edited), comment) != 1 {
					t.Fatalf("%s: want %s once in\n%s", name, comment, edited)
				}
			}
		}
	}
}

func TestABadEditIsRefused(t *testing.T) {
	for want, change := range map[string]scenario.Change{
		"is not a path":       scenario.Set("lanes[-1].name", "x"),
		"lanes[3]: no such":   scenario.RemoveLane(3),
		"lanes[7]: no such":   scenario.CopyLane(7, "x"),
		"a list has no keys":  scenario.Set("lanes.name", "x"),
		"is not a YAML value": scenario.Set("load.rate", "[1"),
		"is not a list":       scenario.Append("load", "1"),
	} {
		if _, err := scenario.Edit([]byte(editable), change); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEditsKeepCommentsAndNeverReachAnotherLane(t *testing.T) {
	sources := []string{
		editable,
		"# top\n" + `{"load": {"rate": 1, "duration": "1s"}, "lanes": [` + "\n" +
			`  {"name": "a", "client": &c {"attempts": 2}}, # one, [two` + "\n" + `  {"name": "b", "client": *c},` + "\n]}\n",
		"# top\n---\nload:\n    rate: 1\n    duration: 1s\nlanes:\n-   &a\n    name: a\n    client:\n-   {<<: *a, name: b}",
	}
	for _, name := range scenarios.Names() {
		lesson, _ := scenarios.Source(name)
		sources = append(sources, "# top\n"+string(lesson))
	}
	rapid.Check(t, func(t *rapid.T) {
		source := []byte(rapid.SampledFrom(sources).Draw(t, "source"))
		for step := range 3 {
			before := mustParse(t, string(source))
			i := rapid.IntRange(0, len(before.Lanes)-1).Draw(t, "lane")
			change, want := drawEdit(t, before.Lanes, i, fmt.Sprint("new-", step))
			var err error
			if source, err = scenario.Edit(source, change); err != nil || !strings.HasPrefix(string(source), "# top\n") {
				t.Fatalf("%v\n%s", err, source)
			}
			after := mustParse(t, string(source))
			if len(after.Lanes) != len(want) {
				t.Fatalf("%d lanes, want %d\n%s", len(after.Lanes), len(want), source)
			}
			for j, l := range after.Lanes {
				if l.Name != want[j].Name || !reflect.DeepEqual(l.Settings, want[j].Settings) {
					t.Fatalf("lane %d is %+v, want %+v\n%s", j, l, want[j], source)
				}
			}
		}
	})
}

// drawEdit returns a change to lane i, and the lanes that it should leave.
func drawEdit(t *rapid.T, lanes []scenario.Lane, i int, name string) (scenario.Change, []scenario.Lane) {
	switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
	case kind == 0 && len(lanes) < scenario.MaxLanes:
		return scenario.CopyLane(i, name), append(lanes, scenario.Lane{Name: name, Settings: lanes[i].Settings})
	case kind == 1 && len(lanes) > 1 && lanes[i].Settings.Orders.Payment == nil:
		return scenario.RemoveLane(i), append(lanes[:i:i], lanes[i+1:]...)
	case kind == 2:
		lanes[i].Name = name
		return scenario.Set(fmt.Sprintf("lanes[%d].name", i), name), lanes
	default:
		// A lane that hedges may not have a single attempt.
		lanes[i].Settings.Client.Attempts = rapid.IntRange(2, 100).Draw(t, "attempts")
		return scenario.Set(fmt.Sprintf("lanes[%d].client.attempts", i), fmt.Sprint(lanes[i].Settings.Client.Attempts)), lanes
	}
}
