//go:build !linux || filesonly

package outfile

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/jsa-tools/jsa/internal/sys/invoker"
	"github.com/jsa-tools/jsa/target"
)

// draft is a hidden file beside the one that it will be.
type draft struct {
	file    *os.File
	path    string
	replace bool
	// interrupts removes it when Ctrl-C ends jsa.
	interrupts chan os.Signal
	closing    sync.Once
}

func newDraft(path string, replace bool) (*draft, error) {
	file, err := os.CreateTemp(filepath.Dir(path), ".jsa-")
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("the directory %s does not exist", filepath.Dir(path))
	} else if err != nil {
		return nil, err
	}
	d := &draft{file: file, path: path, replace: replace, interrupts: make(chan os.Signal, 1)}
	signal.Notify(d.interrupts, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		if s, ok := (<-d.interrupts).(syscall.Signal); ok {
			d.close()
			os.Exit(invoker.SignalCode(s))
		}
	}()
	return d, nil
}

func (d *draft) publish() error {
	if err := d.file.Close(); err != nil {
		return err
	}
	if _, err := os.Lstat(d.path); err == nil && !d.replace {
		return os.ErrExist
	}
	return os.Rename(d.file.Name(), d.path)
}

func (d *draft) close() {
	d.closing.Do(func() {
		_, _ = d.file.Close(), os.Remove(d.file.Name())
		signal.Stop(d.interrupts)
		close(d.interrupts)
	})
}

// checkRoom leaves a full disk to be found while writing.
func checkRoom(*os.File, target.Size, bool) error { return nil }
