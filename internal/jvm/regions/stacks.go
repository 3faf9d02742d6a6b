package regions

import (
	"encoding/binary"
	"errors"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// The names of the areas of stacks. The C library keeps the stacks of some threads that have ended, for the next ones.
const (
	JavaStacks   = "java"
	NativeStacks = "native"
	CachedStacks = "cached"
)

// threadRecord tells how far below the top of a stack the C library keeps the stack's start and size, and the thread's id.
// It is learnt from the Java threads, for which the JVM knows all three.
type threadRecord struct{ block, id target.Size }

// recordReach is how far below the top the record may lie. On arm64 the thread's own variables are above it.
const recordReach = 4 * pageSize

func (m *Map) claimJavaStacks() (err error) {
	if m.threads, err = m.vm.Threads(); err != nil {
		return err
	}
	java := Area{Kind: Stacks, Name: JavaStacks, Count: len(m.threads)}
	for _, t := range m.threads {
		java.Ranges = append(java.Ranges, t.Stack)
	}
	java.Ranges = wholePages(java.Ranges)
	m.claim(java)
	return nil
}

func (m *Map) claimOtherStacks() error {
	native, cached := Area{Kind: Stacks, Name: NativeStacks}, Area{Kind: Stacks, Name: CachedStacks}
	native.Ranges = m.Where(func(m target.Mapping) bool { return m.Path == "[stack]" })
	native.Count = len(native.Ranges)
	record, err := learnRecord(m.vm.Target, m.threads)
	if err == nil {
		for _, r := range m.unclaimedData() {
			for top := r.Start + pageSize; top <= r.End; top += pageSize {
				if stack, running, found := record.stackBelow(m.vm.Target, top, r); found && running {
					native.Ranges, native.Count = append(native.Ranges, stack), native.Count+1
				} else if found {
					cached.Ranges, cached.Count = append(cached.Ranges, stack), cached.Count+1
				}
			}
		}
	}
	m.claim(native)
	m.claim(cached)
	return err
}

// unclaimedData returns the writable anonymous memory that has no kind yet, without the pages that are known to be untouched.
func (m *Map) unclaimedData() (data []target.Range) {
	pager, _ := m.vm.Target.(target.Pager)
	for _, mapping := range m.Mappings {
		if !mapping.Writable || !isAnonymous(mapping) {
			continue
		}
		touched := []target.Range{mapping.Range}
		if pager != nil {
			touched, _ = pager.OwnPages(mapping.Range)
		}
		touched, _ = target.Split(touched, m.unclaimed)
		data = append(data, touched...)
	}
	return data
}

// learnRecord wants two threads to agree.
func learnRecord(mem target.Memory, threads []hotspot.Thread) (threadRecord, error) {
	seen, data := map[threadRecord]bool{}, make([]byte, recordReach)
	for _, t := range threads {
		top := pageEnd(t.Stack.End)
		if t.ID == 0 || mem.Read(data, top-recordReach) != nil {
			continue
		}
		var record threadRecord
		for below := target.Size(16); below <= recordReach; below += 4 {
			at := data[recordReach-below:]
			if block := blockIn(at); record.block == 0 && block.End == top && block.Start <= t.Stack.Start && block.Start != 0 {
				record.block = below
			}
			if record.id == 0 && int(binary.LittleEndian.Uint32(at)) == t.ID && record.block != 0 {
				record.id = below
			}
		}
		if seen[record] && record.id != 0 {
			return record, nil
		}
		seen[record] = true
	}
	return threadRecord{}, errors.New("the C library's record of a thread is of an unknown form")
}

func blockIn(data []byte) target.Range {
	start := target.Address(binary.LittleEndian.Uint64(data))
	return target.Range{Start: start, End: start.Add(target.Size(binary.LittleEndian.Uint64(data[8:])))}
}

// stackBelow tests whether a stack ends at an address within some data.
func (t threadRecord) stackBelow(mem target.Memory, top target.Address, within target.Range) (stack target.Range, running, found bool) {
	const largestStack = 4 << 30
	var data [16]byte
	if at := top - target.Address(t.block); !within.Contains(at) || mem.Read(data[:], at) != nil {
		return stack, false, false
	}
	if stack = blockIn(data[:]); stack.End != top || stack.Start%pageSize != 0 || stack.Size() < recordReach || stack.Size() > largestStack {
		return stack, false, false
	}
	err := mem.Read(data[:4], top-target.Address(t.id))
	return stack, int32(binary.LittleEndian.Uint32(data[:])) > 0, err == nil
}
