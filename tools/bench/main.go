// Command bench measures retrylab beside its peers, and prints each figure against its target.
// Its arguments name the parts to run; with none it runs all. It reads /proc, and so needs Linux.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// repository is its root, seen from the folder tools.
const repository = ".."

type part struct {
	name    string
	measure func(*bench, context.Context) ([]row, error)
}

func parts() []part {
	return []part{
		{"phase", (*bench).phase},
		{"retry", (*bench).retry},
		{"http3", (*bench).http3},
		{"commit", (*bench).commit},
		{"generator", (*bench).generator},
		{"rate", (*bench).rate},
		{"memory", (*bench).memory},
		{"growth", (*bench).growth},
		{"page", (*bench).page},
		{"pictures", (*bench).pictures},
		{"lookups", (*bench).lookups},
		{"check", (*bench).check},
		{"tune", (*bench).tune},
		{"proxy", (*bench).proxy},
	}
}

// bench is a temporary folder with a built retrylab in it.
type bench struct{ dir, retrylab string }

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if role, isPeer := os.LookupEnv(roleVariable); isPeer {
		err = playRole(ctx, peerRole(role))
	} else {
		err = run(ctx, os.Args[1:])
	}
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(ctx context.Context, names []string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "retrylab-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := &bench{dir: dir, retrylab: filepath.Join(dir, "retrylab")}
	log.Print("building")
	if _, err := execute(command(ctx, "go", "build", "-C", repository, "-o", b.retrylab, "./cmd/retrylab")); err != nil {
		return err
	}
	var rows []row
	var failures []error
	for _, p := range chosen {
		log.Print("measuring ", p.name)
		measured, err := p.measure(b, ctx)
		if ctx.Err() != nil {
			failures = append(failures, errors.New("interrupted"))
			break
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", p.name, err))
		}
		rows = append(rows, measured...)
	}
	printTable(os.Stdout, rows)
	return errors.Join(failures...)
}

func choose(names []string) ([]part, error) {
	var known []string
	for _, p := range parts() {
		known = append(known, p.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no part is named %q; the parts are %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(parts(), func(p part) bool { return len(names) > 0 && !slices.Contains(names, p.name) }), nil
}
