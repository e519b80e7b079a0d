//go:build soak

package e2e

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var levelFor = flag.Duration("lab-level", 20*time.Minute, "how long TestTheLabStaysLevel plays")

// gauge reads a series without labels from a process's /metrics.
func (l *runningLab) gauge(url, name string) float64 {
	l.t.Helper()
	metrics := (&runningLab{t: l.t, url: url}).want(http.StatusOK, "GET /metrics", "")
	found := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindStringSubmatch(metrics)
	if found == nil {
		l.t.Fatalf("%s has no %s", url, name)
	}
	value, _ := strconv.ParseFloat(found[1], 64)
	return value
}

// audience follows the live page as n browsers would, until the test ends, and counts their frames.
func (l *runningLab) audience(n int) *atomic.Int64 {
	var frames atomic.Int64
	var reading sync.WaitGroup
	ctx, leave := context.WithCancel(context.Background())
	l.t.Cleanup(func() { leave(); reading.Wait() })
	for range n {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, l.url+"/live", nil)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			l.t.Fatal(err)
		}
		reading.Go(func() {
			defer response.Body.Close()
			for lines := bufio.NewScanner(response.Body); lines.Scan(); {
				if len(lines.Bytes()) == 0 {
					frames.Add(1)
				}
			}
		})
	}
	return &frames
}

// BenchmarkLabViewers runs a lab with one viewer beside a lab with fifty. An iteration is a second.
func BenchmarkLabViewers(b *testing.B) {
	viewers := [...]int{1, 50}
	var labs [2]*runningLab
	var frames [2]*atomic.Int64
	for i, n := range viewers {
		labs[i] = startLab(b, "")
		frames[i] = labs[i].audience(n)
	}
	var cpu, allocated [2]float64
	read := func() {
		for i, lab := range labs {
			cpu[i] = lab.gauge(lab.url, "process_cpu_seconds_total") - cpu[i]
			allocated[i] = lab.gauge(lab.url, "go_memstats_alloc_bytes_total") - allocated[i]
		}
	}
	labs[1].awaitRoundAfter(3)
	read()
	frames[0].Store(0)
	frames[1].Store(0)
	for b.Loop() {
		time.Sleep(time.Second)
	}
	read()
	for i, n := range viewers {
		b.ReportMetric(1000*cpu[i]/b.Elapsed().Seconds(), fmt.Sprintf("cpu-ms/s@%d", n))
		b.ReportMetric(float64(frames[i].Load())/float64(n)/b.Elapsed().Seconds(), fmt.Sprintf("frames/s@%d", n))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(cpu[1]/cpu[0], "cpu-ratio")
	b.ReportMetric(allocated[1]/allocated[0], "alloc-ratio")
	if cpu[1] > 1.25*cpu[0] {
		b.Errorf("fifty viewers cost %.2f times what one does", cpu[1]/cpu[0])
	}
}

// TestTheLabStaysLevel holds the last quarter of a long run against the quarter before it. The first
// half is left out, since the store of traces and the services' memory of past rounds fill in it.
func TestTheLabStaysLevel(t *testing.T) {
	const samples, mebibyte = 80, 1 << 20
	data := t.TempDir()
	urls := map[string]string{"payments": freeAddress(t), "orders": freeAddress(t), "gateway": freeAddress(t)}
	receiver := freeAddress(t)
	for name, flags := range map[string][]string{
		"payments": nil, "orders": {"--payments", "http://" + urls["payments"]}, "gateway": {"--orders", "http://" + urls["orders"]},
	} {
		cmd := lasting(command(t, append([]string{name, "--data", data, "--listen", urls[name]}, flags...)...))
		cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+receiver)
		startListening(t, cmd)
	}
	for name, address := range urls {
		urls[name] = "http://" + address
	}
	lab := startLab(t, "", "--data", data, "--otlp-listen", receiver, "--gateway", urls["gateway"], "--orders", urls["orders"], "--payments", urls["payments"])
	urls["lab"] = lab.url
	frames := lab.audience(10)

	taken := map[string][]float64{}
	for range samples {
		time.Sleep(*levelFor / samples)
		for name, url := range urls {
			taken[name+" MiB"] = append(taken[name+" MiB"], lab.gauge(url, "process_resident_memory_bytes")/mebibyte)
		}
		taken["data folder MiB"] = append(taken["data folder MiB"], folderBytes(data)/mebibyte)
	}
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	for name, values := range taken {
		before, after := median(values[samples/2:samples*3/4]), median(values[samples*3/4:])
		t.Logf("%-16s %6.1f, then %6.1f", name, before, after)
		if after > 1.1*before+0.5 {
			t.Errorf("%s grew", name)
		}
	}
	if rounds := lab.report("").Round; rounds < int(levelFor.Seconds()/4) || frames.Load() < int64(5*levelFor.Seconds()) {
		t.Errorf("the lab idled: %d rounds and %d frames", rounds, frames.Load())
	}
}

func folderBytes(folder string) (sum float64) {
	_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil { // a file may go while it is listed
			sum += float64(info.Size())
		}
		return nil
	})
	return sum
}
