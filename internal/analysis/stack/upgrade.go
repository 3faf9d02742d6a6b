package stack

import (
	"errors"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

const (
	readWriteSync = "java.util.concurrent.locks.ReentrantReadWriteLock$Sync"
	writeLock     = "java.util.concurrent.locks.ReentrantReadWriteLock$WriteLock"
)

// wantsWriteLock reports whether a parked thread waits for a write lock, with no time limit.
func wantsWriteLock(t *Thread) bool {
	caller := slices.IndexFunc(t.Frames, func(f *Frame) bool { return strings.HasPrefix(f.Class, "java.util.concurrent.locks.Reentrant") })
	return t.State == "WAITING" && caller >= 0 && t.Frames[caller].Class == writeLock
}

// holdsReadLock looks where the lock does: at its first reader, and at the count that each other reader keeps in a ThreadLocal.
func (r *reader) holdsReadLock(thread, sync heap.Object) (bool, error) {
	sync = sync.As(readWriteSync)
	first, key, locals := sync.Ref("firstReader"), sync.Ref("readHolds"), thread.Ref("threadLocals")
	if err := errors.Join(first.Err(), key.Err(), locals.Err()); err != nil || first.Address == thread.Address || locals.IsNull() {
		return first.Address == thread.Address, err
	}
	count := r.threadLocal(locals, key.Address)
	if count.IsNull() {
		return false, nil
	}
	n, err := count.Int("count")
	return n > 0, err
}

// threadLocal returns the value that a ThreadLocalMap has for a key, or null.
func (r *reader) threadLocal(locals heap.Object, key target.Address) heap.Object {
	table := locals.Ref("table")
	hash, _ := r.Heap.At(key).As("java.lang.ThreadLocal").Int("threadLocalHashCode")
	for i := range table.Length {
		slot, err := table.Elements((int(hash)+i)&(table.Length-1), 1)
		if err != nil || len(slot) == 0 || slot[0].Address() == 0 {
			break
		}
		if entry := r.Heap.At(slot[0].Address()); entry.Ref("referent").Address == key {
			return entry.Ref("value")
		}
	}
	return heap.Object{}
}
