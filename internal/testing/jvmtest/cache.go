package jvmtest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// keepUnused is how long a build product stays in the cache after its last use.
const keepUnused = 3 * time.Hour

func cacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	return filepath.Join(dir, "jsa")
}

// moduleRoot is the nearest directory, from the working directory upwards, that holds go.mod.
var moduleRoot = sync.OnceValues(func() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the working directory is outside jsa's source tree")
})

// buildInCache calls build on the cache directory that belongs to the inputs, and returns that directory.
// It holds a lock meanwhile, because `go test` runs several packages at once.
func buildInCache(inputs []string, build func(dir string) error) (string, error) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", inputs))
	dir := filepath.Join(cacheDir(), "build", fmt.Sprintf("%x", sum[:10]))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	now := time.Now()
	if err := os.Chtimes(dir, now, now); err != nil {
		return "", err
	}
	pruneCache()

	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return "", fmt.Errorf("lock %s: %w", dir, err)
	}
	return dir, build(dir)
}

var pruneCache = sync.OnceFunc(func() {
	dirs, _ := filepath.Glob(filepath.Join(cacheDir(), "build", "*"))
	for _, dir := range dirs {
		if info, err := os.Stat(dir); err == nil && time.Since(info.ModTime()) > keepUnused {
			_ = os.RemoveAll(dir) // what is left costs only space
		}
	}
})
