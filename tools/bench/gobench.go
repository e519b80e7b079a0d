package main

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"regexp"

	"golang.org/x/tools/benchmark/parse"
)

const (
	thisPackage  = "tools/bench"
	storePackage = "services/orders/sqlite"
)

// results are those of Go benchmarks, by name, one for each turn.
type results parse.Set

// goBench runs the benchmarks that match pattern in turn, where -count would run one many times
// before the next.
func (b *bench) goBench(ctx context.Context, pkg, pattern, benchtime string, turns int, flags ...string) (results, error) {
	program := filepath.Join(b.dir, "benchmarks")
	if _, err := execute(command(ctx, "go", "test", "-C", filepath.Join(repository, pkg), "-c", "-o", program)); err != nil {
		return nil, err
	}
	var output bytes.Buffer
	for range turns {
		o, err := execute(command(ctx, program, append(flags, "-test.run=^$", "-test.bench="+pattern, "-test.benchtime="+benchtime)...))
		if err != nil {
			return nil, err
		}
		output.Write(o.output)
	}
	set, err := parse.ParseSet(bytes.NewReader(processorSuffix.ReplaceAll(output.Bytes(), []byte("$1"))))
	return results(set), err
}

var processorSuffix = regexp.MustCompile(`(?m)^(Benchmark\S+)-\d+\b`)

// A measure is one of the figures that a Go benchmark prints.
type measure struct {
	name, unit string
	read       func(*parse.Benchmark) float64
}

func microseconds() measure {
	return measure{"time", "µs", func(b *parse.Benchmark) float64 { return b.NsPerOp / 1000 }}
}

func allocations() measure {
	return measure{"allocations", "", func(b *parse.Benchmark) float64 { return float64(b.AllocsPerOp) }}
}

func perSecond() measure {
	return measure{"rate", "/s", func(b *parse.Benchmark) float64 { return 1e9 / b.NsPerOp }}
}

func (r results) of(m measure, name string) (s samples) {
	for _, turn := range r["Benchmark"+name] {
		s = append(s, m.read(turn))
	}
	if s == nil {
		panic(fmt.Sprintf("no benchmark is named %s", name))
	}
	return s
}

func (b *bench) phase(ctx context.Context) (rows []row, err error) {
	// On two cores, waking the other one costs more than all that is measured here, and varies as much.
	r, err := b.goBench(ctx, thisPackage, "^BenchmarkPhase$", "100ms", 21, "-test.cpu=1")
	if err != nil {
		return nil, err
	}
	added := func(m measure, trace, with string) samples {
		name := "Phase/trace=" + trace + "/with="
		return r.of(m, name+with).less(r.of(m, name+"otelhttp"))
	}
	for _, trace := range []struct {
		name  string
		bound float64
	}{{"sampled", 0.5}, {"unsampled", 0.25}} {
		for _, m := range []measure{microseconds(), allocations()} {
			rows = append(rows, row{
				fmt.Sprintf("%s that phase adds, %s, against otelhttptrace", m.name, trace.name), m.unit,
				added(m, trace.name, "phase"), added(m, trace.name, "otelhttptrace"), atMost(trace.bound),
			})
		}
	}
	m := microseconds()
	return append(rows, row{
		"time that the four spans alone add, against otelhttptrace", m.unit, added(m, "sampled", "spans"), added(m, "sampled", "otelhttptrace"), target{},
	}), nil
}

func (b *bench) retry(ctx context.Context) (rows []row, err error) {
	r, err := b.goBench(ctx, thisPackage, "^Benchmark(Retry|Hedge)$", "200ms", 7)
	if err != nil {
		return nil, err
	}
	for _, m := range []measure{microseconds(), allocations()} {
		added := func(name string) samples { return r.of(m, "Retry/with="+name).less(r.of(m, "Retry/with=nothing")) }
		better := "retryablehttp"
		if added("failsafe").median() < added(better).median() {
			better = "failsafe"
		}
		rows = append(rows, row{fmt.Sprintf("%s that retry adds, against %s", m.name, better), m.unit, added("retry"), added(better), atMost(0.5)})
	}
	m := microseconds()
	hedged := func(name string) samples { return r.of(m, "Hedge/with="+name).less(r.of(m, "Hedge/with=nothing")) }
	return append(rows, row{"time that retry adds with a hedge, against failsafe", m.unit, hedged("retry"), hedged("failsafe"), atMost(0.5)}), nil
}

func (b *bench) http3(ctx context.Context) (rows []row, err error) {
	r, err := b.goBench(ctx, thisPackage, "^BenchmarkHTTP3$", "200ms", 7, "-test.cpu=1")
	if err != nil {
		return nil, err
	}
	m := microseconds()
	for _, size := range []string{"16", "160"} {
		name := "HTTP3/KiB=" + size + "/with="
		rows = append(rows, row{"a POST of " + size + " KiB through phase/h3, against quic-go alone", m.unit, r.of(m, name+"phase"), r.of(m, name+"quic-go"), target{}})
	}
	return rows, nil
}

func (b *bench) commit(ctx context.Context) ([]row, error) {
	r, err := b.goBench(ctx, storePackage, "^BenchmarkPlace$", "1s", 3)
	if err != nil {
		return nil, err
	}
	pair := func(stored string, bound float64) row {
		name := "Place/stored=" + stored + "/commit="
		return row{
			"group commit on " + stored + " orders, against a transaction each", perSecond().unit,
			r.of(perSecond(), name+"group"), r.of(perSecond(), name+"each"), atLeast(bound),
		}
	}
	return []row{pair("0", 6), pair("500000", 4.5)}, nil
}

func (b *bench) lookups(ctx context.Context) (rows []row, err error) {
	r, err := b.goBench(ctx, storePackage, "^BenchmarkRead$", "200ms", 1)
	if err != nil {
		return nil, err
	}
	m := microseconds()
	pair := func(read string, t target) row {
		return row{
			"store: " + read + ", 500000 orders against 50000", m.unit,
			r.of(m, "Read/stored=500000/read="+read), r.of(m, "Read/stored=50000/read="+read), t,
		}
	}
	for _, read := range []string{"get", "ledger", "reference", "pending", "page"} {
		rows = append(rows, pair(read, atMost(2))) // the job is the same, in a deeper index
	}
	return append(rows, pair("open", atMost(tenfold))), nil
}

func (b *bench) pictures(ctx context.Context) (rows []row, err error) {
	r, err := b.goBench(ctx, "internal/view/picture", "^BenchmarkDraw$", "200ms", 3)
	if err != nil {
		return nil, err
	}
	m := measure{"time", "ms", func(b *parse.Benchmark) float64 { return b.NsPerOp / 1e6 }}
	for _, kind := range []string{"customers", "attempts", "queue"} {
		rows = append(rows, row{"picture of " + kind + ", 5 lanes of 10000 customers", m.unit, r.of(m, "Draw/"+kind), nil, atMost(200)})
	}
	return rows, nil
}
