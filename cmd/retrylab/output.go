package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"syscall"
)

// output is a file that a flag names. A regular file stays as it was until keep, so that a run which
// comes to nothing costs no earlier result. A pipe or a device is written to at once.
//
// The draft is copied and not renamed, which leaves the file its links, owner and mode, and works
// where only the file may be written.
type output struct {
	flag string
	// Writer is the draft if there is one, and else the file.
	io.Writer
	file, draft *os.File
	// placeholder means that the file was made only to see that it can be.
	placeholder bool
}

// openOutput refuses a path that cannot be written. For an empty one it returns nil, which may be closed.
func openOutput(ctx context.Context, flag, path string) (*output, error) {
	// A reader that leaves early, as head does, must not keep drafts and temporary folders from being
	// removed. The signal is caught rather than ignored, which a guest would inherit.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if path == "" {
		return nil, nil
	}
	_, absent := os.Lstat(path)
	placeholder := errors.Is(absent, fs.ErrNotExist)
	if placeholder {
		ctx = context.WithoutCancel(ctx) // it is no pipe, and only close can remove it again
	}
	var file *os.File
	opened := make(chan error, 1)
	go func() { // a named pipe waits here for its reader
		var err error
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
		opened <- err
	}()
	select {
	case <-ctx.Done():
		return nil, errInterrupted
	case err := <-opened:
		if err != nil {
			return nil, exitWith(exitUsage, fmt.Errorf("%s: %w", flag, err))
		}
	}
	o := &output{flag: flag, Writer: file, file: file, placeholder: placeholder}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		o.draft, err = os.CreateTemp("", "retrylab-draft-")
		o.Writer = o.draft
	}
	if err != nil {
		o.close()
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return o, nil
}

// keep puts what was written in the file, unless the writing failed.
func (o *output) keep(writing error) error {
	err := writing
	if err == nil && o.draft != nil {
		err = o.copyDraft()
	}
	if err = errors.Join(err, o.file.Close()); err != nil {
		return fmt.Errorf("%s: %w", o.flag, err)
	}
	o.placeholder = false
	return nil
}

func (o *output) copyDraft() error {
	if _, err := o.draft.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if err := o.file.Truncate(0); err != nil {
		return err
	}
	_, err := io.Copy(o.file, o.draft)
	return err
}

// close ignores errors: keep has reported those that matter.
func (o *output) close() {
	if o == nil {
		return
	}
	_ = o.file.Close()
	if o.placeholder {
		_ = os.Remove(o.file.Name())
	}
	if o.draft != nil {
		_ = o.draft.Close()
		_ = os.Remove(o.draft.Name())
	}
}
