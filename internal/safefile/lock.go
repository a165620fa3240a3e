package safefile

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/pkg/errors"
)

// ErrClaimed says that another process, or another part of this one, has claimed the file.
var ErrClaimed = errors.New("another training is writing it")

// Claim keeps others from claiming a path until release is called or the process ends, however it ends. It locks a
// hidden file beside the path. A file system without locks cannot tell, and then every claim succeeds.
func Claim(path string) (release func(), err error) {
	if !IsFile(path) {
		return func() {}, nil
	}
	folder, name := filepath.Split(followLinks(path))
	lockPath := folder + "." + name + ".lock"
	for {
		lock := flock.New(lockPath, flock.SetPermissions(0o666))
		locked, err := lock.TryLock()
		if err != nil {
			return func() { os.Remove(lockPath) }, nil
		}
		if !locked {
			return nil, errors.Wrapf(ErrClaimed, "cannot write %s", path)
		}
		if !wasRemoved(lock) {
			return func() { unlock(lock) }, nil
		}
		lock.Close()
	}
}

// wasRemoved reports whether the last holder removed the file between our opening and our locking it.
func wasRemoved(lock *flock.Flock) bool {
	held, err := lock.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(lock.Path())
	return err != nil || !os.SameFile(held, named)
}

// unlock removes the file while it is still locked, but on Windows, where an open file cannot be removed.
func unlock(lock *flock.Flock) {
	err := os.Remove(lock.Path())
	lock.Close()
	if err != nil {
		os.Remove(lock.Path())
	}
}
