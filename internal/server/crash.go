package server

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"time"

	"github.com/retrylab/retrylab/internal/launch/datadir"
	"github.com/retrylab/retrylab/internal/report/tally"
)

// dyingLimit is the most time that a crashing process takes to keep the record of what it did.
// It needs milliseconds, unless the machine is starved or the receiver of its spans is silent.
const dyingLimit = 2 * time.Second

// crash freezes the door, calls record, and ends the process once its tallies and spans are safe.
// The store has halted already, so the orders are as a kill at that moment would leave them.
func (d *Door[L]) crash(record func()) {
	if d.frozen.Swap(true) {
		return
	}
	record()
	d.mu.RLock()
	rounds := maps.Clone(d.rounds)
	d.mu.RUnlock()
	for _, r := range rounds {
		r.gate.evict(Crashed)
	}
	go func() {
		defer d.Die()
		ctx, cancel := context.WithTimeout(context.Background(), dyingLimit)
		defer cancel()
		unwinding, stop := context.WithTimeout(ctx, dyingLimit/2)
		defer stop()
		late := map[string]bool{}
		for tenant, r := range rounds {
			late[tenant] = r.gate.drained(unwinding) != nil
		}
		_ = d.Tracing.Flush(ctx) // what could not be sent shows in the tallies as dropped
		// A round that this life never met has only what the last one saved.
		tallies := savedTallies{}
		maps.Copy(tallies, d.saved)
		for tenant, r := range rounds {
			counts := d.tallyOf(r)
			counts.Partial = counts.Partial || late[tenant]
			tallies[tenant] = savedTally{Counts: counts, Expires: r.expires}
		}
		d.saveTallies(tallies)
	}()
}

// holdIfFrozen keeps a request's connection open and silent until the process is gone.
func (d *Door[L]) holdIfFrozen() {
	if d.frozen.Load() {
		select {}
	}
}

// savedTallies is what a crash leaves for the process's next life, by tenant.
type savedTallies map[string]savedTally

type savedTally struct {
	Counts  tally.Tally `json:"counts"`
	Expires time.Time   `json:"expires"`
}

func (d *Door[L]) tallyFile() string { return d.Data.File(string(d.service) + "-tallies.json") }

func (d *Door[L]) saveTallies(tallies savedTallies) {
	content, err := json.Marshal(tallies)
	if err == nil {
		err = datadir.WriteFile(d.tallyFile(), content, 0o600)
	}
	if err != nil {
		d.Log.Error("could not save the tallies before the crash", "err", err)
	}
}

// takeSavedTallies reads what a crash left. A round whose tally is missing reports itself partial.
func (d *Door[L]) takeSavedTallies() savedTallies {
	var tallies savedTallies
	content, err := os.ReadFile(d.tallyFile())
	if err == nil {
		err = errors.Join(json.Unmarshal(content, &tallies), os.Remove(d.tallyFile()))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		d.Log.Error("could not read the tallies saved by a crash", "err", err)
	}
	maps.DeleteFunc(tallies, func(_ string, saved savedTally) bool { return time.Now().After(saved.Expires) })
	return tallies
}
