//go:build soak

package e2e

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/scenarios"
)

var soak = flag.Duration("soak", 30*time.Minute, "how long the soak lasts, in whole multiples of 3 minutes")

// A tour plays every lesson and then rests. What is held at rest does not depend on how busy the
// machine was.
const tour, rest = time.Minute, 12 * time.Second

// gauge is something that must stay level. It may rise by a tenth, and by slack.
type gauge struct {
	name  string
	slack float64
}

// history has the readings of each gauge, in order.
type history map[gauge][]float64

// thirds gives the median of each third of the readings. The first third is the warm-up, in which
// caches fill and no round has yet expired.
func thirds(readings []float64) (medians [3]float64) {
	for i := range medians {
		part := slices.Sorted(slices.Values(readings[i*len(readings)/3 : (i+1)*len(readings)/3]))
		medians[i] = part[len(part)/2]
	}
	return medians
}

func (g gauge) level(readings []float64) bool {
	medians := thirds(readings)
	return medians[2] <= 1.1*medians[1]+g.slack
}

func TestSoakJudgeTellsALeakFromAWarmUp(t *testing.T) {
	var leak, warmUp []float64
	for i := range 600 {
		leak, warmUp = append(leak, 300+float64(i)), append(warmUp, float64(min(i, 200)+i%20*10))
	}
	if g := (gauge{slack: 30}); g.level(leak) || !g.level(warmUp) {
		t.Errorf("a leak is level: %v; a warm-up is level: %v", g.level(leak), g.level(warmUp))
	}
}

func (h history) readProcess(c caller, service shop.Service, pid int) {
	metrics := string(c.call("GET /metrics", "").Body)
	value := func(name string) (v float64) {
		_, rest, _ := strings.Cut(metrics, "\n"+name+" ")
		if _, err := fmt.Sscan(rest, &v); err != nil {
			c.t.Fatalf("%s has no %s", service, name)
		}
		return v
	}
	for g, v := range map[gauge]float64{
		{"goroutines", 50}:     value("go_goroutines"),
		{"descriptors", 25}:    value("process_open_fds"),
		{"heap target MiB", 3}: value("go_memstats_next_gc_bytes") / (1 << 20),
		{"resident MiB", 5}:    float64(statusOf(pid, "VmRSS") >> 10),
		{"series", 50}:         float64(strings.Count(metrics, "\nretrylab_")),
	} {
		g.name = string(service) + " " + g.name
		h[g] = append(h[g], v)
	}
}

// readDisk holds the databases' logs to their cap instead, which they take long to reach.
func (h history) readDisk(t *testing.T, data string) {
	var size int64
	for _, entry := range must(os.ReadDir(data))(t) {
		info, err := os.Stat(filepath.Join(data, entry.Name()))
		switch {
		case err != nil: // it has just been removed
		case !strings.HasSuffix(entry.Name(), "-wal"):
			size += info.Size()
		case info.Size() > 33<<20:
			t.Errorf("%s has %d bytes", entry.Name(), info.Size())
		}
	}
	g := gauge{"data folder KiB", 128}
	h[g] = append(h[g], float64(size>>10))
}

// urls reads the services' addresses from their callers' command lines.
func (l labProcess) urls(t *testing.T, pids map[shop.Service]int) map[shop.Service]string {
	next := func(service shop.Service) string {
		return regexp.MustCompile("\x00(http://[^\x00]+)").FindStringSubmatch(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pids[service])))(t)))[1]
	}
	return map[shop.Service]string{shop.Loadgen: l.url, shop.Gateway: l.gateway, shop.Orders: next(shop.Gateway), shop.Payments: next(shop.Orders)}
}

func (l labProcess) put(source []byte) {
	if answer := l.call("PUT /api/scenario", string(source)); !answer.OK() {
		l.t.Fatalf("status %d: %s", answer.Status, answer.Body)
	}
}

// visit plays a lesson for a while and edits it. It returns the number of the latest audited round.
func (l labProcess) visit(lesson string, step int, lasting time.Duration) int {
	began := time.Now()
	source, _ := scenarios.Source(lesson)
	// Idle connections are to be gone before the rest is over.
	source = must(scenario.Edit(source, scenario.Set("defaults.client.pool.idle", "2s"), scenario.Set("defaults.gateway.pool.idle", "2s")))(l.t)
	l.put(source)
	time.Sleep(time.Until(began.Add(lasting * 2 / 3)))
	// A new name each time gives pools and series that nothing will use again.
	l.put(must(scenario.Edit(source, scenario.CopyLane(0, fmt.Sprintf("copy-%d", step)), scenario.Set("seed", fmt.Sprint(step))))(l.t))
	time.Sleep(time.Until(began.Add(lasting)))
	r := l.latest()
	for _, played := range r.Lanes {
		// Losing orders is what the lessons show of these three flaws.
		flawed := played.Settings.Client.Key == lane.KeyContentHash || played.Settings.Client.Transport == lane.TransportKeeping ||
			played.Settings.Orders.Answer == lane.BeforeCommit
		if played.Orders != played.Created || (played.Lost > 0 && !flawed) {
			l.t.Errorf("round %d of %s, lane %s: %d orders, %d created, %d lost", r.Round, r.Scenario, played.Name, played.Orders, played.Created, played.Lost)
		}
	}
	return r.Round
}

// readAtRest adds each gauge's lowest reading while the lab plays next to nothing.
func (h history) readAtRest(t *testing.T, l labProcess, pids map[shop.Service]int) {
	l.put([]byte(calmScenario))
	eventually(t, "the lab is calm", func() bool { return l.latest().Scenario == "calm" })
	resting := history{}
	for range rest/time.Second - 2 {
		time.Sleep(time.Second)
		for service, url := range l.urls(t, pids) {
			resting.readProcess(caller{t: t, url: url, client: l.client}, service, pids[service])
		}
		resting.readDisk(t, l.data)
	}
	for g, readings := range resting {
		h[g] = append(h[g], slices.Min(readings))
	}
}

func TestSoakLeavesEveryProcessLevel(t *testing.T) {
	tours := int(*soak/tour) / 3 * 3
	if tours == 0 {
		t.Fatalf("-soak must be at least %s", 3*tour)
	}
	// A crash would hide a leak of the order service.
	lessons := slices.DeleteFunc(scenarios.Names(), func(name string) bool { return must(scenario.Open(name))(t).Crashes() })
	l := startLabProcess(t)
	pids := childrenOf(l.pid)
	pids[shop.Loadgen] = l.pid
	readings, audited, steps := history{}, map[int]bool{}, 0
	for range tours {
		for _, lesson := range lessons {
			steps++
			audited[l.visit(lesson, steps, (tour-rest)/time.Duration(len(lessons)))] = true
		}
		readings.readAtRest(t, l, pids)
	}

	for _, g := range slices.SortedFunc(maps.Keys(readings), func(a, b gauge) int { return strings.Compare(a.name, b.name) }) {
		t.Logf("%-26s %.0f", g.name, readings[g])
		if !g.level(readings[g]) {
			t.Errorf("%s is not level: the medians of the thirds are %.0f", g.name, thirds(readings[g]))
		}
	}
	for service, pid := range pids {
		t.Logf("%s peaked at %d MiB", service, peakMiB(pid))
		if peakMiB(pid) == 0 {
			t.Errorf("%s died", service)
		}
	}
	if len(audited) < steps/4 || strings.Contains(l.log.String(), "level=") {
		t.Errorf("%d audited rounds were seen after %d lessons, and the log is:\n%s", len(audited), steps, l.log)
	}
}
