package hotspot

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// Stub is one routine in a blob that holds many, such as an intrinsic's.
type Stub struct {
	target.Range
	Name string
}

// Stubs lists the routines in ascending order. They never change, and finding them takes some
// milliseconds, so call this before a stop in which StubAt will be used.
func (vm *VM) Stubs() []Stub {
	vm.stubsOnce.Do(func() { vm.stubs = vm.findStubs() })
	return vm.stubs
}

// StubAt names the generated code at an address. It is empty in a method and in the interpreter.
func (u *Unwinder) StubAt(pc target.Address) string {
	blob, err := u.Code.BlobAt(pc)
	if err != nil || blob.IsMethod() || u.interpreter.Contains(pc) {
		return ""
	}
	if blob.isRoutines() {
		if i, found := slices.BinarySearchFunc(u.vm.Stubs(), pc, Stub.Compare); found {
			return u.vm.stubs[i].Name
		}
	}
	return blob.Name
}

// findStubs needs no symbol table. HotSpot does not export its list of StubCodeDescs, but the head is in
// libjvm's data: the one pointer there to a list that names the call stub and says where that lies.
func (vm *VM) findStubs() []Stub {
	u, err := vm.Unwinder()
	if err != nil {
		return nil
	}
	// The bound is for all lists together, since each word may lead into a loop.
	const maxStubs = 1 << 16
	data, left := vm.Tables.Library.Data, maxStubs
	for _, word := range vm.Reader().Words(data.Start, int(data.Size()/8)) {
		if head := target.Address(word); mayBeMalloced(head) && !vm.Tables.Library.Extent.Contains(head) && !vm.Reserved.Contains(head) && !u.Code.Contains(head) {
			stubs := u.stubList(head, min(left, maxListedStubs))
			if left -= len(stubs); slices.ContainsFunc(stubs, func(s Stub) bool { return s.Name == "call_stub" && s.Contains(u.callStubReturn) }) {
				slices.SortFunc(stubs, func(a, b Stub) int { return cmp.Compare(a.Start, b.Start) })
				return stubs
			}
		}
	}
	return nil
}

// plainName takes off what JDK 26, and in another way later releases, put around the name of a stub.
func plainName(stub string) string {
	if plain := strings.TrimSuffix(strings.TrimPrefix(stub, "Stub Generator "), " (stub gen)"); plain != stub {
		return strings.TrimSuffix(plain, "_stub")
	}
	return stub
}

const maxListedStubs = 1 << 12

// stubList reads StubCodeDescs for as long as they describe generated code.
func (u *Unwinder) stubList(desc target.Address, limit int) (stubs []Stub) {
	// In words: the next one, a group, the name, on JDK 8 an index, and the code's start and end.
	const next, name, words = 0, 2, 6
	for r := u.vm.Reader(); desc != 0 && len(stubs) < limit; {
		w := r.Words(desc, words)
		if w == nil {
			break
		}
		code := target.Range{Start: target.Address(w[name+1]), End: target.Address(w[name+2])}
		if u.vm.Version.Feature < sinceStubsWithoutIndex {
			code = target.Range{Start: code.End, End: target.Address(w[name+3])}
		}
		if !u.Code.Contains(code.Start) || code.End < code.Start {
			break
		}
		stubs, desc = append(stubs, Stub{code, plainName(r.CString(target.Address(w[name])))}), target.Address(w[next])
	}
	return stubs
}
