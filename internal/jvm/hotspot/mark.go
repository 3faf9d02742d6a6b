package hotspot

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

type markEntries struct {
	LockMask    vmstructs.Constant `vm:"markWord::lock_mask_in_place|markOopDesc::lock_mask_in_place"`
	Locked      vmstructs.Constant `vm:"markWord::locked_value|markWord::fast_locked_value|markOopDesc::locked_value"`
	Monitor     vmstructs.Constant `vm:"markWord::monitor_value|markOopDesc::monitor_value"`
	Marked      vmstructs.Constant `vm:"markWord::marked_value|markOopDesc::marked_value"`
	AgeShift    vmstructs.Constant `vm:"markWord::age_shift|markOopDesc::age_shift"`
	AgeMask     vmstructs.Constant `vm:"markWord::age_mask|markOopDesc::age_mask"`
	HashShift   vmstructs.Constant `vm:"markWord::hash_shift|markOopDesc::hash_shift"`
	HashMask    vmstructs.Constant `vm:"markWord::hash_mask|markOopDesc::hash_mask"`
	BiasMask    vmstructs.Constant `vm:"markWord::biased_lock_mask_in_place|markOopDesc::biased_lock_mask_in_place,optional"`
	BiasPattern vmstructs.Constant `vm:"markWord::biased_lock_pattern|markOopDesc::biased_lock_pattern,optional"`
	BiasAlign   vmstructs.Constant `vm:"markWord::biased_lock_alignment|markOopDesc::biased_lock_alignment,optional"`
	// A lock that takes over the mark word keeps the original here.
	InMonitor   vmstructs.Field `vm:"ObjectMonitor::_metadata|ObjectMonitor::_header,optional" kind:"pointer|integer"`
	InStackLock vmstructs.Field `vm:"BasicLock::_metadata|BasicLock::_displaced_header,optional" kind:"pointer|integer"`
}

// DecodeMark decodes a mark word. Where a lock has displaced the age and hash, it fetches them.
func (vm *VM) DecodeMark(word uint64) (heap.Mark, error) {
	r, mark, original := vm.Reader(), heap.Mark{Word: word, Lock: heap.Unlocked}, word
	e := vm.mark(r)
	pointer := target.Address(word &^ uint64(e.LockMask.Value))
	switch state := int64(word) & e.LockMask.Value; {
	case state == e.Marked.Value:
		mark.Lock, original = heap.Forwarded, 0
	case state == e.Monitor.Value:
		mark.Lock = heap.Inflated
		if e.InMonitor.Exists() && !vm.BoolFlag("UseObjectMonitorTable") && !vm.Format.CompactHeaders {
			mark.Pointer, original = pointer, r.Uint(pointer, e.InMonitor)
		}
	case state == e.Locked.Value:
		mark.Lock = heap.ThinLocked
		// A stack lock that is being inflated has the mark 0.
		if !vm.usesLockStack() && pointer != 0 {
			mark.Pointer, original = pointer, r.Uint(pointer, e.InStackLock)
		}
	case e.BiasMask.Exists() && int64(word)&e.BiasMask.Value == e.BiasPattern.Value:
		// The thread takes the place of the hash.
		mark.Lock, mark.Pointer = heap.Biasable, target.Address(word)&^target.Address(e.BiasAlign.Value-1)
		if mark.Pointer != 0 {
			mark.Lock = heap.Biased
		}
		original &= uint64(e.AgeMask.Value) << uint64(e.AgeShift.Value)
	}
	mark.Age = int(original >> uint64(e.AgeShift.Value) & uint64(e.AgeMask.Value))
	mark.Hash = uint32(original >> uint64(e.HashShift.Value) & uint64(e.HashMask.Value))
	return mark, r.Err()
}

// usesLockStack reports whether thin locks are "lightweight": listed in the owning thread,
// with the mark word left in place. Releases that have dropped the flag know no other kind.
func (vm *VM) usesLockStack() bool {
	const lightweight = "2"
	mode, optional := vm.Flag("LockingMode")
	return mode.Value == lightweight || !optional && vm.Tables.Field("JavaThread::_lock_stack").Exists()
}
