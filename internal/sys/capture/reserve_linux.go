//go:build !filesonly

package capture

import (
	"errors"
	"fmt"
	"os"
	"runtime"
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
	// What is in a file takes addresses too, but is no data.
	all := plan.Copy + besides + plan.tables()
	if all > addresses || besides > own.DataLeft {
		return nil, target.Errorf(ErrNoRoom, "a copy of the heap and its analysis need %d MB, and ulimit -v or ulimit -d leaves %d MB: raise that limit",
			all>>20, min(addresses, own.DataLeft)>>20)
	}
	spare := addresses - all
	if all <= own.DataLeft {
		spare = min(spare, own.DataLeft-all)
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
	// The tables have the first claim to memory, since they are written at random and the copy is only read.
	tables := plan.tables()
	if plan.Copy+besides+tables <= room {
		return inMemory(plan, room)
	}
	store, err := onDisk(plan.TempDir, plan.Copy+tables-min(tables, room-besides), func(file *os.File, disk target.Size) (*Store, error) {
		data, err := mapFile(file, min(max(plan.Copy, plan.Most), disk)+pageSize, unix.PROT_READ)
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		return &Store{data: data, file: file, plan: plan, room: room}, nil
	})
	if err != nil {
		return nil, target.Errorf(ErrNoRoom, "no room for a copy of the heap (%d MB): only %d MB of memory can safely be taken; %s: name a directory on a disk with %w",
			(plan.Copy+tables)>>20, (room-besides)>>20, err.Error(), remedy.TempDir)
	}
	return store, nil
}

func inMemory(plan Plan, room target.Size) (*Store, error) {
	expected, capacity := plan.Copy, min(max(plan.Copy, plan.Most), room)
	data, err := mapMemory(capacity + pageSize)
	if errors.Is(err, unix.ENOMEM) && plan.Most > plan.withGrowth() {
		// With vm.overcommit_memory=2, pages that are never touched count too.
		plan.Most = plan.withGrowth()
		return inMemory(plan, room)
	} else if err != nil {
		return nil, target.Errorf(ErrNoRoom, "cannot map %d MB for a copy of the heap: %w", capacity>>20, err)
	}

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

// Close frees the room. No capture in it may be used afterwards.
func (s *Store) Close() error {
	err := unmap(s.data)
	if s.file != nil {
		err = errors.Join(err, s.file.Close())
	}
	return err
}
