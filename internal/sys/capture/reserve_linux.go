//go:build !filesonly

package capture

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/internal/sys/invoker"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Reserve finds room for a plan, or refuses with ErrNoRoom.
func Reserve(plan Plan) (*Store, error) {
	free, err := procfs.FreeMemory()
	if err != nil {
		return nil, err
	}
	own, err := procfs.OwnFootprint()
	if err != nil {
		return nil, err
	}
	if own.MappableLeft() == procfs.Unlimited {
		return reserve(plan, clearRoom(free))
	}
	return reserveWithin(plan, clearRoom(free), own)
}

// reserveWithin is reserve under ulimit -v or -d, where even pages that are never touched count.
func reserveWithin(plan Plan, room target.Size, own procfs.Footprint) (*Store, error) {
	// Go takes addresses for its heap in steps of this size.
	const goArena = 64 << 20
	addresses, besides := own.AddressesLeft-min(own.AddressesLeft, goArena), plan.besides(plan.Copy, plan.Recorded)
	// A copy in a file takes addresses too, but is no data.
	if plan.Copy+besides > addresses || besides > own.DataLeft {
		return nil, target.Errorf(ErrNoRoom, "a copy of the heap and its analysis need %d MB, and ulimit -v or ulimit -d leaves %d MB: raise that limit",
			(plan.Copy+besides)>>20, min(addresses, own.DataLeft)>>20)
	}
	spare := addresses - plan.Copy - besides
	if plan.Copy+besides <= own.DataLeft {
		spare = min(spare, own.DataLeft-plan.Copy-besides)
	}
	plan.Most = min(plan.Most, plan.withGrowth(), plan.Copy+spare/4)
	return reserve(plan, min(room, addresses, own.DataLeft))
}

func reserve(plan Plan, room target.Size) (*Store, error) {
	// A mistyped directory should not wait to be noticed until the day when memory is short.
	if plan.TempDir != "" {
		if info, err := invoker.Stat(plan.TempDir); err != nil {
			return nil, fmt.Errorf("cannot use %w: %w", remedy.TempDir, err)
		} else if !info.IsDir() {
			return nil, fmt.Errorf("cannot use %w: %s is not a directory", remedy.TempDir, plan.TempDir)
		}
	}
	besides := plan.besides(plan.Copy, plan.Recorded)
	if besides > room {
		return nil, target.Errorf(ErrNoRoom, "the analysis needs %d MB of memory, and only %d MB can safely be taken here: free some, run jsa outside the JVM's container, or raise its memory limit",
			besides>>20, room>>20)
	}
	if plan.Copy+besides <= room {
		return inMemory(plan, room)
	}
	dirs := []string{plan.TempDir}
	if plan.TempDir == "" {
		dirs = []string{os.TempDir(), "/var/tmp"}
	}
	var reasons []string
	for _, dir := range dirs {
		store, err := invoker.Do(func() (*Store, error) { return inFile(dir, plan, room) })
		if err == nil {
			return store, nil
		}
		reasons = append(reasons, err.Error())
	}
	return nil, target.Errorf(ErrNoRoom, "no room for a copy of the heap (%d MB): only %d MB of memory can safely be taken; %s: name a directory on a disk with %w",
		plan.Copy>>20, (room-besides)>>20, strings.Join(reasons, "; "), remedy.TempDir)
}

func inMemory(plan Plan, room target.Size) (*Store, error) {
	expected, capacity := plan.Copy, min(max(plan.Copy, plan.Most), room)
	data, err := unix.Mmap(-1, 0, int(capacity+pageSize), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if errors.Is(err, unix.ENOMEM) && plan.Most > plan.withGrowth() {
		// With vm.overcommit_memory=2, pages that are never touched count too.
		plan.Most = plan.withGrowth()
		return inMemory(plan, room)
	} else if err != nil {
		return nil, target.Errorf(ErrNoRoom, "cannot map %d MB for a copy of the heap: %w", capacity>>20, err)
	}
	// Both are only advice. The second keeps the JVM's secrets out of a core of jsa.
	_ = unix.Madvise(data, unix.MADV_HUGEPAGE)
	_ = unix.Madvise(data, unix.MADV_DONTDUMP)

	// Page faults would make the copy, and so the pause, up to four times as long.
	var group sync.WaitGroup
	workers := target.Size(runtime.GOMAXPROCS(0))
	for i := range workers {
		group.Go(func() {
			for at := expected / workers * i; at < expected/workers*(i+1); at += pageSize {
				data[at] = 0
			}
		})
	}
	group.Wait()
	return &Store{data: data, plan: plan, room: room}, nil
}

func inFile(dir string, plan Plan, memory target.Size) (*Store, error) {
	var fs unix.Statfs_t
	if err := unix.Statfs(dir, &fs); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	if fs.Type == unix.TMPFS_MAGIC || fs.Type == unix.RAMFS_MAGIC {
		return nil, fmt.Errorf("%s is a tmpfs, which counts as memory", dir)
	}
	room := clearRoom(target.Size(fs.Bavail) * target.Size(fs.Bsize))
	if plan.Copy > room {
		return nil, fmt.Errorf("%s can safely take only %d MB", dir, room>>20)
	}
	file, err := namelessFile(dir)
	if err != nil {
		return nil, err
	}
	data, err := unix.Mmap(int(file.Fd()), 0, int(min(max(plan.Copy, plan.Most), room)+pageSize), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	_ = unix.Madvise(data, unix.MADV_DONTDUMP)
	return &Store{data: data, file: file, plan: plan, room: memory}, nil
}

// namelessFile must run in invoker.Do. Under sudo the file is the invoking user's, who may be allowed
// a histogram but not the heap's contents. So there it must not have a name even for a moment.
func namelessFile(dir string) (*os.File, error) {
	file, err := os.OpenFile(dir, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600)
	if underSudo := os.Geteuid() != os.Getuid(); !errors.Is(err, unix.EOPNOTSUPP) || underSudo {
		return file, err
	}
	// NFS and older overlay file systems lack O_TMPFILE.
	if file, err = os.CreateTemp(dir, "jsa-capture-"); err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Close frees the room. No capture in it may be used afterwards.
func (s *Store) Close() error {
	err := unix.Munmap(s.data)
	if s.file != nil {
		err = errors.Join(err, s.file.Close())
	}
	return err
}
