package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/procfs"
)

// memory takes each process's peak at 1,000 intents a second, with the default share of traces.
func (b *bench) memory(ctx context.Context) ([]row, error) {
	l := load{Rate: 1000, Duration: 25 * time.Second, Lanes: 1, Payments: true}
	peaks, err := b.peaksDuring(func() error {
		_, err := b.playWhole(ctx, l)
		return err
	})
	if err != nil {
		return nil, err
	}
	// The lab plays short rounds back to back, for as long as it takes to fill its store of traces.
	labPeaks, err := b.peaksDuring(func() error {
		return b.withLab(ctx, load{Rate: 500, Duration: 5 * time.Second, Lanes: 2}, 6, func(string) error { return nil })
	})
	if err != nil {
		return nil, err
	}
	peaks["lab"] = labPeaks["lab"]
	var rows []row
	for _, p := range []struct {
		command string
		bound   float64
	}{{"gateway", 80}, {"orders", 80}, {"payments", 80}, {"run", 0}, {"lab", 0}} {
		if peaks[p.command] == 0 {
			return nil, fmt.Errorf("no `retrylab %s` was seen", p.command)
		}
		peak := max(peaks[p.command], labPeaks[p.command])
		rows = append(rows, row{"peak memory at 1000 intents a second: " + p.command, "MiB", samples{peak}, nil, atMost(p.bound)})
	}
	return rows, nil
}

// peaksDuring returns the kernel's high-water mark of resident memory, in MiB, for each command
// of the built binary that ran meanwhile.
func (b *bench) peaksDuring(work func() error) (map[string]float64, error) {
	peaks := map[string]float64{}
	done := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for tick := time.Tick(20 * time.Millisecond); ; {
			b.notePeaks(os.Getpid(), peaks)
			select {
			case <-tick:
			case <-done:
				return
			}
		}
	})
	err := work()
	close(done)
	watching.Wait()
	return peaks, err
}

// notePeaks reads a process and its descendants. One that has just gone is passed over.
func (b *bench) notePeaks(pid int, peaks map[string]float64) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return
	}
	args, _ := process.CmdLine()
	if status, err := process.NewStatus(); err == nil && len(args) > 1 && args[0] == b.retrylab {
		peaks[args[1]] = max(peaks[args[1]], float64(status.VmHWM)/(1<<20))
	}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(children)) {
			if child, err := strconv.Atoi(field); err == nil {
				b.notePeaks(child, peaks)
			}
		}
	}
}
