//go:build external

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// These are the parts of a file for `promtool test rules`, which runs Prometheus's own query engine.
type (
	inputSeries struct {
		Series string `json:"series"`
		Values string `json:"values"`
	}
	expectedSample struct {
		Value float64 `json:"value"`
	}
	queryTest struct {
		Expr    string           `json:"expr"`
		At      string           `json:"eval_time"`
		Samples []expectedSample `json:"exp_samples"`
	}
	testFile struct {
		Step   string      `json:"evaluation_interval"`
		Groups []testGroup `json:"tests"`
	}
	testGroup struct {
		Interval string        `json:"interval"`
		Input    []inputSeries `json:"input_series"`
		Queries  []queryTest   `json:"promql_expr_test"`
	}
)

// With two lessons chosen, every query must give just the series that it gives for each one alone.
func TestExternalNoQueryAddsUpTwoLessonsThatShareALanesName(t *testing.T) {
	var groups []testGroup
	for _, expr := range everyQuery(t) {
		in := func(lessons string) string {
			return "(" + strings.NewReplacer("$scenario", lessons, "$lane", "no-key", "$__rate_interval", "4s").Replace(expr) + ")"
		}
		both, first, second := in(".+"), in("first"), in("second")
		groups = append(groups, testGroup{"1s", seriesOfTwoLessons(expr), []queryTest{
			{fmt.Sprintf("count(%s) / (count(%s) + count(%s))", both, first, second), "10s", []expectedSample{{1}}},
			{fmt.Sprintf("count(%s == (%s or %s)) / count(%[1]s)", both, first, second), "10s", []expectedSample{{1}}},
		}})
	}
	content, err := json.Marshal(testFile{"1s", groups})
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "queries.json")
	if err := os.WriteFile(file, content, 0o600); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", file).CombinedOutput(); err != nil {
		t.Fatalf("promtool, from Prometheus: %v\n%s", err, output)
	}
}

// everyQuery reads the files that Grafana is given.
func everyQuery(t *testing.T) (queries []string) {
	for _, b := range boards() {
		content, err := os.ReadFile(filepath.Join(committed, b.uid+".json"))
		if err != nil {
			t.Fatal(err)
		}
		var file struct {
			Panels      []struct{ Targets []struct{ Expr string } }
			Annotations struct{ List []struct{ Expr string } }
		}
		if err := json.Unmarshal(content, &file); err != nil {
			t.Fatal(err)
		}
		targets := file.Annotations.List
		for _, p := range file.Panels {
			targets = append(targets, p.Targets...)
		}
		for _, target := range targets {
			queries = append(queries, target.Expr)
		}
	}
	if len(queries) == 0 {
		t.Fatal("found no query")
	}
	return queries
}

var selector = regexp.MustCompile(`(retrylab_\w+)\{scenario=~"\$scenario", lane=~"\$lane"([^}]*)\}`)

// seriesOfTwoLessons makes a rising series in each lesson for each selector of a query.
func seriesOfTwoLessons(expr string) (all []inputSeries) {
	for _, match := range selector.FindAllStringSubmatch(expr, -1) {
		metric, matchers := match[1], match[2]
		buckets := []string{""}
		if strings.HasSuffix(metric, "_bucket") {
			buckets = []string{`, le="1"`, `, le="+Inf"`}
		}
		for _, lesson := range []string{"first", "second"} {
			for _, bucket := range buckets {
				all = append(all, inputSeries{
					Series: fmt.Sprintf(`%s{scenario=%q, lane="no-key"%s%s}`, metric, lesson, matchers, bucket),
					Values: fmt.Sprintf("100+%dx10", len(all)+1),
				})
			}
		}
	}
	return all
}
