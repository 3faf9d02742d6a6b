package hotspot

import (
	"bytes"
	"fmt"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Counter is one of the performance counters that jstat reads: a number, or a text.
type Counter struct {
	Name   string
	Number int64
	Text   string
	IsText bool
}

type perfEntries struct {
	Prologue vmstructs.Static `vm:"PerfMemory::_prologue" kind:"pointer"`
	Used     vmstructs.Field  `vm:"PerfDataPrologue::used" kind:"integer"`
	First    vmstructs.Field  `vm:"PerfDataPrologue::entry_offset" kind:"integer"`
	Count    vmstructs.Field  `vm:"PerfDataPrologue::num_entries" kind:"integer"`
	Length   vmstructs.Field  `vm:"PerfDataEntry::entry_length" kind:"integer"`
	Name     vmstructs.Field  `vm:"PerfDataEntry::name_offset" kind:"integer"`
	Type     vmstructs.Field  `vm:"PerfDataEntry::data_type" kind:"integer"`
	Elements vmstructs.Field  `vm:"PerfDataEntry::vector_length" kind:"integer"`
	Data     vmstructs.Field  `vm:"PerfDataEntry::data_offset" kind:"integer"`
}

// maxPerfMemory is the upper end of -XX:PerfDataMemorySize, with room for large pages.
const maxPerfMemory = 4 << 20

// Counters reads the performance counters. Entries are only ever appended, so the JVM may keep running.
func (vm *VM) Counters() (counters []Counter, err error) {
	if !vm.BoolFlag("UsePerfData") {
		return nil, target.Errorf(target.ErrUnsupported, "this JVM keeps no performance counters: it runs with -XX:-UsePerfData")
	}
	r := vm.Reader()
	e := bind[perfEntries](vm, r)
	start := r.StaticPointer(e.Prologue)
	count := r.Limit("counters", r.Int(start, e.Count), maxPerfMemory)
	left := r.Limit("bytes of counters", r.Int(start, e.Used), maxPerfMemory)
	entry := start.Add(target.Size(r.Uint(start, e.First)))
	for range count {
		// The JVM counts an entry before it fills it in, and sets this offset last.
		if r.Int(entry, e.Data) == 0 {
			break
		}
		length := r.Limit("bytes of a counter", r.Int(entry, e.Length), left)
		at := func(f vmstructs.Field) int { return r.Limit("bytes into a counter", r.Int(entry, f), length-1) }
		data, name, value := r.Bytes(entry, target.Size(length)), at(e.Name), at(e.Data)
		if r.Err() != nil {
			break
		}
		c := Counter{Name: untilNUL(data[name:]), IsText: heap.BasicType(r.Uint(entry, e.Type)) == heap.Byte}
		if c.IsText {
			c.Text = untilNUL(data[value:min(length, value+at(e.Elements))])
		} else {
			c.Number = r.IntAt(entry.Add(target.Size(value)), 8)
		}
		counters, entry, left = append(counters, c), entry.Add(target.Size(length)), left-length
	}
	if r.Err() != nil {
		return nil, fmt.Errorf("cannot read the performance counters: %w", r.Err())
	}
	return counters, nil
}

func untilNUL(data []byte) string {
	text, _, _ := bytes.Cut(data, []byte{0})
	return string(text)
}
