package workers

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// withWaiter runs work beside a call that ends only with its context, and returns what reaches the caller.
func withWaiter(t *testing.T, work func() error) (cause any, err error) {
	defer func() { cause = recover() }()
	return nil, Run(t.Context(), 2, func(ctx context.Context, i int) error {
		if i == 0 {
			return work()
		}
		<-ctx.Done()
		return ctx.Err()
	})
}

func TestFirstErrorIsReturned(t *testing.T) {
	if cause, err := withWaiter(t, func() error { return os.ErrClosed }); cause != nil || !errors.Is(err, os.ErrClosed) {
		t.Errorf("got the error %v and the panic %v", err, cause)
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	if cause, _ := withWaiter(t, func() error { panic("boom") }); cause != "boom" {
		t.Errorf("got the panic %v", cause)
	}
}

func TestReadingPastAMappedFileReachesTheCaller(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "empty"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	data, err := unix.Mmap(int(file.Fd()), 0, 4096, unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Munmap(data) }()
	if cause, err := withWaiter(t, func() error { return unix.Errno(data[0]) }); cause == nil {
		t.Errorf("got no panic, and the error %v", err)
	}
}
