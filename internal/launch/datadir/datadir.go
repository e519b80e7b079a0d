// Package datadir is the folder that the services share: the signing secret, the certificate
// and the databases.
package datadir

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/retrylab/retrylab/internal/lane"
)

const secretSize = 32

// Dir is the path of a data folder.
type Dir string

// File is the path of a file in the folder.
func (d Dir) File(name string) string { return filepath.Join(string(d), name) }

// Signer signs with the folder's secret. It creates the folder and the secret on first use.
func (d Dir) Signer() (*lane.Signer, error) {
	path := d.File("secret")
	var secret []byte
	err := d.locked(func() (err error) {
		if secret, err = os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		secret = make([]byte, secretSize)
		_, _ = rand.Read(secret) // never fails
		return WriteFile(path, secret, 0o600)
	})
	if err != nil {
		return nil, fmt.Errorf("data folder %s: %w", d, err)
	}
	if len(secret) != secretSize {
		return nil, fmt.Errorf("%s is damaged: remove it to make a new one, which ends all tokens given out so far", path)
	}
	return lane.NewSigner(secret), nil
}

// locked runs do while no other process sets the folder up.
func (d Dir) locked(do func() error) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	lock := flock.New(d.File("setup.lock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	return do()
}

// WriteFile makes path appear whole or not at all. Only one process may write a path at a time.
func WriteFile(path string, content []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
