package observed

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

var (
	boundLabel = regexp.MustCompile(`[{,]\s*le\s*=`)
	exemplar   = regexp.MustCompile(`\s#\s*\{.*`)
)

// unnamed stands for the name that a query such as sum by (le) drops.
const unnamed = "the_histogram"

func isBucket(line string) bool {
	return strings.Contains(line, "le") && boundLabel.MatchString(line) && !strings.HasPrefix(strings.TrimSpace(line), "#")
}

// histogram is one metric, summed over its replicas.
type histogram struct {
	name string
	// counts has the number of requests up to each bound.
	counts map[float64]float64
	sum    float64 // 0 if the file has none
}

// parseHistogram reads only the lines of buckets and of their sum, so the rest of a scrape, in
// either of its text formats, and a title above it do not matter.
func parseHistogram(lines []string) (histogram, error) {
	buckets, err := parseSamples(lines, isBucket)
	if err != nil {
		return histogram{}, err
	}
	if names := valuesOf(buckets, model.MetricNameLabel); len(names) != 1 {
		return histogram{}, fmt.Errorf("the file has %d histograms (%.200s); keep the lines of one, as with grep", len(names), strings.Join(names, ", "))
	}
	h := histogram{name: strings.TrimSuffix(string(buckets[0].Metric[model.MetricNameLabel]), "_bucket")}
	if h.counts, err = sumReplicas(buckets); err != nil {
		return h, err
	}
	sums, _ := parseSamples(lines, func(line string) bool { return strings.HasPrefix(line, h.name+"_sum") }) // only a cross-check
	if len(sums)*len(h.counts) == len(buckets) {
		for _, sum := range sums {
			h.sum += float64(sum.Value)
		}
	}
	return h, nil
}

func parseSamples(lines []string, wanted func(string) bool) (model.Vector, error) {
	var text strings.Builder
	for _, line := range lines {
		if line = strings.TrimSpace(line); wanted(line) {
			if line[0] == '{' {
				text.WriteString(unnamed)
			}
			text.WriteString(strings.TrimSpace(exemplar.ReplaceAllString(line, "")))
		}
		text.WriteByte('\n') // also for a line that is left out, so that errors count the file's lines
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text.String()))
	if bad, ok := errors.AsType[expfmt.ParseError](err); ok {
		return nil, fmt.Errorf(`line %d is not like name_bucket{le="0.1"} 240: %.120q`, bad.Line, bad.Msg)
	} else if err != nil {
		return nil, err
	}
	return expfmt.ExtractSamples(&expfmt.DecodeOptions{}, slices.Collect(maps.Values(families))...)
}

func valuesOf(samples model.Vector, label model.LabelName) []string {
	values := map[string]bool{}
	for _, sample := range samples {
		values[strconv.Quote(string(sample.Metric[label]))] = true
	}
	return slices.Sorted(maps.Keys(values))
}

// sumReplicas adds up series that differ only in where they ran. Any other label may tell apart
// requests that do not belong together, such as health checks and orders.
func sumReplicas(buckets model.Vector) (map[float64]float64, error) {
	replicaLabels := []model.LabelName{model.BucketLabel, "instance", "pod", "pod_name", "kubernetes_pod_name", "node", "host", "hostname", "replica"}
	labels := model.LabelSet{}
	for _, bucket := range buckets {
		maps.Copy(labels, bucket.Metric)
	}
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		if slices.Contains(replicaLabels, label) {
			continue
		}
		if values := valuesOf(buckets, label); len(values) > 1 {
			return nil, fmt.Errorf("the histogram has several label sets, which differ in %.60q (%.200s); "+
				"keep the lines of one, as with grep, or export sum by (le)", label, strings.Join(values, ", "))
		}
	}

	series := map[model.Fingerprint]map[float64]float64{}
	total := map[float64]float64{}
	for _, bucket := range buckets {
		le, count := bucket.Metric[model.BucketLabel], float64(bucket.Value)
		bound, err := strconv.ParseFloat(string(le), 64)
		if err != nil || !(bound >= 0) || !(count >= 0) || math.IsInf(count, 0) {
			return nil, fmt.Errorf("le=%.40q with %v is not a bound and a count from 0 up", le, count)
		}
		delete(bucket.Metric, model.BucketLabel)
		id := bucket.Metric.Fingerprint()
		if series[id] == nil {
			series[id] = map[float64]float64{}
		}
		if _, twice := series[id][bound]; twice {
			return nil, fmt.Errorf("the bucket le=%.40q comes twice; keep one scrape", le)
		}
		series[id][bound] = count
		total[bound] += count
	}
	for _, counts := range series {
		if len(counts) != len(total) {
			return nil, errors.New("the label sets have different buckets; keep the lines of one")
		}
	}
	return total, nil
}
