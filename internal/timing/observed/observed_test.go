package observed_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/retrylab/retrylab/internal/timing/observed"
)

const histogram = `# HELP call_seconds How long a call took.
# TYPE call_seconds histogram
call_seconds_bucket{le="0.01"} 0
call_seconds_bucket{le="0.1"} 500
call_seconds_bucket{le="0.5"} 900
call_seconds_bucket{le="1"} 990
call_seconds_bucket{le="2.5"} 1000
call_seconds_bucket{le="5"} 1000
call_seconds_bucket{le="+Inf"} 1000
call_seconds_count 1000
`

func read(t *testing.T, text string, unit time.Duration) observed.Latencies {
	t.Helper()
	found, err := observed.Read(strings.NewReader(text), unit)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func replace(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func TestAHistogramAsPeopleExportIt(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(histogram)
	for name, text := range map[string]string{
		"clean":         histogram,
		"CRLF and BOM":  "\ufeff" + replace(histogram, "\n", "\r\n"),
		"UTF-16":        utf16,
		"a header line": "Element\tValue\n" + strings.TrimSpace(histogram),
		"OpenMetrics":   replace(histogram, " 900", ` 900 # {trace_id="ab"} 0.3 1.5`) + "# EOF\n",
		"other metrics": "up 1\n" + histogram + "go_gc_seconds{quantile=\"1\"} 2\n",
		"replicas":      replace(histogram, "{", `{pod="a",`) + replace(histogram, "{", `{pod="b",`),
		"milliseconds":  replace(histogram, "seconds", "ms", `"0.01"`, `"10"`, `"0.1"`, `"100"`, `"0.5"`, `"500"`, `"1"`, `"1e3"`, `"2.5"`, `"2500"`, `"5"`, `"5000"`),
	} {
		if got := read(t, text, 0).Distribution.String(); got != "p0 10ms p50 100ms p90 500ms p99 1s p100 2.5s" {
			t.Errorf("%s: got %s", name, got)
		}
	}
	if query := replace(histogram, "call_seconds_bucket", ""); read(t, query, time.Second).Distribution != read(t, histogram, 0).Distribution {
		t.Error("a query's result, which has no name, is read otherwise")
	}
}

func TestAHistogramOwnsUpToWhatItLeavesOpen(t *testing.T) {
	found := read(t, replace(histogram, `"+Inf"} 1000`, `"+Inf"} 1250`)+"call_seconds_sum 100\n", 0)
	notes := strings.Join(found.Notes, " ")
	if found.Bound != 5*time.Second || !strings.Contains(notes, "20% of the requests") || !strings.Contains(notes, "its sum gives 80ms") {
		t.Errorf("got %+v", found.Notes)
	}
	if below, above := found.Distribution.Quantile(0.799), found.Distribution.Quantile(0.801); below > 2500*time.Millisecond || above < 5*time.Second {
		t.Errorf("the empty bucket from 2.5s to 5s has the draws %s and %s", below, above)
	}
}

// list has 97% fast requests and 3% slow ones, in no order.
func list(line func(ms float64) string) string {
	var text strings.Builder
	for i := range 5000 {
		ms := 20 + float64(i*7%60)
		if i%100 < 3 {
			ms += 2000
		}
		text.WriteString(line(ms) + "\n")
	}
	return text.String()
}

func TestAListAsPeopleExportIt(t *testing.T) {
	clean := read(t, list(func(ms float64) string { return fmt.Sprint(ms, "ms") }), 0).Distribution
	if fast, slow := clean.Quantile(0.969), clean.Quantile(0.971); fast > 80*time.Millisecond || slow < 2*time.Second {
		t.Errorf("the edge at p97 is blurred: %s", clean)
	}
	for name, text := range map[string]string{
		"seconds":            list(func(ms float64) string { return fmt.Sprint(ms/1000, " s\r") }),
		"a header":           "Report of May\n\nlatency (ms)\n" + list(func(ms float64) string { return fmt.Sprint(ms) }),
		"a spreadsheet cell": "\"duration_seconds\",\n" + list(func(ms float64) string { return fmt.Sprintf(`"%e",`, ms/1000) }),
	} {
		if got := read(t, text, 0).Distribution; got != clean {
			t.Errorf("%s: got %s, want %s", name, got, clean)
		}
	}
}

func TestWhatIsAmbiguousIsNamed(t *testing.T) {
	for want, text := range map[string]string{
		"found no histogram":            "",
		`line 2: "12" has no unit`:      "latency\n12\n",
		`line 2: "1,234ms" has several`: "5ms\n1,234ms\n",
		`line 2: "n/a" is not`:          "5ms\nn/a\n",
		`line 2: "NaN" is not`:          "wait_ms\nNaN\n5\n",
		`line 2: "#N/A" is not`:         "wait_ms\n#N/A\n5\n",
		`line 3: "#DIV/0!" is not`:      "wait_ms\n5\n#DIV/0!\n",
		`line 1: "-5ms" is not from 0`:  "-5ms\n",
		"seconds or milliseconds":       replace(histogram, "_seconds", ""),
		"2 histograms":                  histogram + replace(histogram, "call", "query"),
		`differ in "path" ("/a", "/b")`: replace(histogram, "{", `{path="/a",`) + replace(histogram, "{", `{path="/b",`),
		"comes twice":                   histogram + histogram,
		`"+Inf" is missing`:             replace(histogram, "+Inf", "10"),
		"must include the lower ones":   replace(histogram, " 990", " 90"),
		"line 5 is not like":            replace(histogram, " 900", " many"),
	} {
		if _, err := observed.Read(strings.NewReader(text), 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func fuzzRead(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		found, err := observed.Read(strings.NewReader(text), time.Second)
		if err != nil {
			if strings.ContainsAny(err.Error(), "\x1b\n") {
				t.Errorf("the message %q could drive a terminal", err)
			}
			return
		}
		var before time.Duration
		for _, p := range found.Distribution.Percentiles() {
			if d := time.Duration(p.Duration); d < before || d > 24*time.Hour || (d == 0 && p.Percent > 0) {
				t.Errorf("%s is no distribution", found.Distribution)
			}
			before = time.Duration(p.Duration)
		}
	})
}

func FuzzHistogram(f *testing.F) {
	fuzzRead(f, histogram, `{le="0"} 1`+"\n"+`{le="inf"} 2`, `a{le="1",b="\"} # {"} 1`)
}

func FuzzList(f *testing.F) {
	fuzzRead(f, "time (s)\n"+strings.Repeat("0\n1m3s\n.5 ms\n", 15), "1e999")
}
