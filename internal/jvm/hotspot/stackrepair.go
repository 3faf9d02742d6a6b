package hotspot

import (
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// From JDK 28 on, compiled code takes a value as its fields. A method that is called with the objects instead
// first extends the stack to unpack them, so its frames differ in size, and each records its own.
type repairEntries struct {
	Values vmstructs.Constant `vm:"Klass::KlassKind::ValueKlassKind,optional"`
	// The flags of an nmethod are not exported, but follow the byte of its state.
	State vmstructs.Field `vm:"nmethod::_state,optional" kind:"integer"`
}

const (
	needsRepairFlag = 0x10
	// The record lies below the return address and the frame pointer, and does not count these.
	repairSlot, wordsOutsideRepair = -3, 2
)

func (u *Unwinder) needsRepair(r *vmstructs.Reader, blob Blob) bool {
	e := &u.e.Repair
	return e.Values.Exists() && blob.IsMethod() && r.UintAt(e.State.In(blob.Address)+1, 1)&needsRepairFlag != 0
}

// repaired returns the true end of a frame, given the one that the size of its blob gives.
func (u *Unwinder) repaired(r *vmstructs.Reader, f Frame, end target.Address) target.Address {
	if !u.needsRepair(r, f.Blob) {
		return end
	}
	const maxExtension, alignment = 1 << 16, 16
	actual := wordAt(f.SP+r.PointerAt(wordAt(end, repairSlot)), wordsOutsideRepair)
	if actual < end || actual.Sub(end) > maxExtension || actual.Sub(end)%alignment != 0 {
		r.Corruptf("the frame at %v does not record its size", f.SP)
	}
	return actual
}
