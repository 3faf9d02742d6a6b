package hotspot

import (
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// LockState is what a mark word's low bits say.
type LockState string

// The states of a mark word.
const (
	Unlocked LockState = "unlocked"
	// Biasable and Biased occur up to JDK 17. A biased object may or may not be locked.
	Biasable LockState = "biasable"
	Biased   LockState = "biased"
	// ThinLocked is held by one thread, with no monitor.
	ThinLocked LockState = "thin-locked"
	// Inflated has a monitor, which need not have an owner.
	Inflated LockState = "inflated"
	// Forwarded means that the collector has moved or marked the object.
	Forwarded LockState = "forwarded"
)

// Mark is a decoded mark word.
type Mark struct {
	Word uint64
	Lock LockState
	// Age is the number of young collections survived. It is 0 when Forwarded.
	Age int
	// Hash is the identity hash, or 0 if none has been asked for yet.
	Hash uint32
	// Pointer is the thread of a bias, the stack slot of a thin lock or the monitor,
	// where the word holds one.
	Pointer target.Address
}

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
func (vm *VM) DecodeMark(word uint64) (Mark, error) {
	e, err := vm.mark()
	if err != nil {
		return Mark{}, err
	}
	r, mark, original := vm.Reader(), Mark{Word: word, Lock: Unlocked}, word
	pointer := target.Address(word &^ uint64(e.LockMask.Value))
	switch state := int64(word) & e.LockMask.Value; {
	case state == e.Marked.Value:
		mark.Lock, original = Forwarded, 0
	case state == e.Monitor.Value:
		mark.Lock = Inflated
		if e.InMonitor.Exists() && !vm.BoolFlag("UseObjectMonitorTable") && !vm.Format.CompactHeaders {
			mark.Pointer, original = pointer, r.Uint(pointer, e.InMonitor)
		}
	case state == e.Locked.Value:
		mark.Lock = ThinLocked
		// A stack lock that is being inflated has the mark 0.
		if !vm.UsesLockStack() && pointer != 0 {
			mark.Pointer, original = pointer, r.Uint(pointer, e.InStackLock)
		}
	case e.BiasMask.Exists() && int64(word)&e.BiasMask.Value == e.BiasPattern.Value:
		// The thread takes the place of the hash.
		mark.Lock, mark.Pointer = Biasable, target.Address(word)&^target.Address(e.BiasAlign.Value-1)
		if mark.Pointer != 0 {
			mark.Lock = Biased
		}
		original &= uint64(e.AgeMask.Value) << uint64(e.AgeShift.Value)
	}
	mark.Age = int(original >> uint64(e.AgeShift.Value) & uint64(e.AgeMask.Value))
	mark.Hash = uint32(original >> uint64(e.HashShift.Value) & uint64(e.HashMask.Value))
	return mark, r.Err()
}

// UsesLockStack reports whether thin locks are "lightweight": listed in the owning thread,
// with the mark word left in place. Releases that have dropped the flag know no other kind.
func (vm *VM) UsesLockStack() bool {
	const lightweight = "2"
	mode, optional := vm.Flag("LockingMode")
	return mode.Value == lightweight || !optional && vm.Tables.Field("JavaThread::_lock_stack").Exists()
}
