package scenario

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/retrylab/retrylab/internal/scenario/suggest"
	"github.com/retrylab/retrylab/scenarios"
)

// Open reads a lesson, or else the file at that path, which may use via. Every error is an *Error.
func Open(nameOrPath string) (*Scenario, error) { return open(nameOrPath, Options{}) }

// OpenLive is Open within the lab's limits.
func OpenLive(nameOrPath string) (*Scenario, error) { return open(nameOrPath, Options{Live: true}) }

func open(nameOrPath string, opts Options) (*Scenario, error) {
	if source, ok := scenarios.Source(nameOrPath); ok {
		return Parse(nameOrPath+".yaml", source, opts)
	}
	source, err := readFile(nameOrPath)
	if err == nil {
		opts.AllowVia = true
		return Parse(nameOrPath, source, opts)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, inFile(nameOrPath, place{}.error("no such lesson or file", suggest.OneOf(nameOf(nameOrPath), scenarios.Names())))
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return nil, inFile(nameOrPath, place{}.error("cannot be read: "+err.Error(), "Name a YAML file or a lesson."))
}

// readFile reads one byte past the limit, so that Parse can tell that it was passed.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxBytes+1))
}
