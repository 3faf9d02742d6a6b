package hotspot

import (
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// From JDK 11 on, global references live in OopStorages. HotSpot exports none of their layout.
// These offsets hold for JDK 11 to 25; each block naming its owner is the self-check.
const (
	storageName   = 0
	storageBlocks = 8

	blockListCount = 8
	blockListItems = 24

	slotsPerBlock = 64
	// These count words, from the start of a block.
	blockUsedBits = slotsPerBlock
	blockOwner    = slotsPerBlock + 1

	maxStorageBlocks = 1 << 22
)

func (vm *VM) storageRoots(r *vmstructs.Reader, e rootEntries, withWeak bool) (sets []heap.RootSet) {
	global := r.StaticPointer(e.Global)
	for _, storage := range vm.Storages() {
		set := heap.RootSet{Kind: heap.RootVM, Name: r.CString(r.PointerAt(storage + storageName)), Exact: true}
		switch {
		case storage == global:
			set.Kind = heap.RootJNIGlobal
		case strings.Contains(strings.ToLower(set.Name), "weak"):
			if set.Kind = heap.RootWeak; !withWeak {
				continue
			}
		}
		list := r.PointerAt(storage + storageBlocks)
		for i := range r.Limit("blocks of references", r.IntAt(list+blockListCount, 8), maxStorageBlocks) {
			block := r.Words(r.Element(list+blockListItems, i), blockOwner+1)
			if block == nil || target.Address(block[blockOwner]) != storage {
				r.Corruptf("a block of the %s references does not name its owner", set.Name)
				break
			}
			for slot, word := range block[:slotsPerBlock] {
				if block[blockUsedBits]>>slot&1 != 0 && word != 0 {
					set.Words = append(set.Words, word)
				}
			}
		}
		sets = append(sets, set)
	}
	return sets
}

// Storages returns the addresses of the OopStorages. They never change, and finding them takes
// a millisecond, so call this before a stop in which Roots will be read.
func (vm *VM) Storages() []target.Address {
	vm.storagesOnce.Do(func() { vm.storages = vm.findStorages() })
	return vm.storages
}

// findStorages needs no symbol table. Only the two JNI storages are exported, but from JDK 14 on
// libjvm's data has an array of them all: the longest run of pointers to storages around those.
func (vm *VM) findStorages() []target.Address {
	r := vm.Reader()
	e := bind[rootEntries](vm, r)
	if vm.Tables.TypeOf("JNIHandles::_global_handles") != "OopStorage*" {
		return nil
	}
	global := r.StaticPointer(e.Global)
	best := []target.Address{global, r.StaticPointer(e.WeakGlobal)}
	data := vm.Tables.Library.Data
	words := r.Words(data.Start, int(data.Size()/8))
	for i, word := range words {
		if target.Address(word) != global {
			continue
		}
		var run []target.Address
		for i > 0 && vm.isStorage(target.Address(words[i-1])) {
			i--
		}
		for ; i < len(words) && vm.isStorage(target.Address(words[i])); i++ {
			run = append(run, target.Address(words[i]))
		}
		slices.Sort(run)
		if run = slices.Compact(run); len(run) > len(best) {
			best = run
		}
	}
	return best
}

func (vm *VM) isStorage(a target.Address) bool {
	const maxName = 64
	r := vm.Reader()
	if a == 0 || a%8 != 0 {
		return false
	}
	name, list := r.CString(r.PointerAt(a+storageName)), r.PointerAt(a+storageBlocks)
	printable := !strings.ContainsFunc(name, func(c rune) bool { return c < ' ' || c > '~' })
	// The list starts with its capacity.
	capacity, count := r.UintAt(list, 8), r.UintAt(list+blockListCount, 8)
	if name == "" || len(name) > maxName || !printable || count > capacity || capacity == 0 || capacity > maxStorageBlocks {
		return false
	}
	return (count == 0 || r.Element(r.PointerAt(list+blockListItems), blockOwner) == a) && r.Err() == nil
}
