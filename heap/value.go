package heap

import (
	"encoding/binary"
	"math"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Value is the content of a field or array element.
type Value struct {
	Type hotspot.BasicType
	// bits is a primitive as stored, or the decoded address of a reference.
	bits uint64
}

// Int returns a boolean, char or integer, with the sign that Java gives it.
func (v Value) Int() int64 {
	switch v.Type {
	case hotspot.Byte:
		return int64(int8(v.bits))
	case hotspot.Short:
		return int64(int16(v.bits))
	case hotspot.Int:
		return int64(int32(v.bits))
	}
	return int64(v.bits)
}

// Float returns a float or double.
func (v Value) Float() float64 {
	if v.Type == hotspot.Float {
		return float64(math.Float32frombits(uint32(v.bits)))
	}
	return math.Float64frombits(v.bits)
}

// Address returns where the object that a reference names now lies, or 0 for null and for primitives.
func (v Value) Address() target.Address {
	if v.Type != hotspot.Reference {
		return 0
	}
	return target.Address(v.bits)
}

func (h *Heap) value(r *vmstructs.Reader, t hotspot.BasicType, stored uint64) Value {
	if t == hotspot.Reference {
		stored = uint64(h.decodeStored(r, stored))
	}
	return Value{Type: t, bits: stored}
}

func (h *Heap) valueAt(a target.Address, t hotspot.BasicType) (Value, error) {
	r := h.VM.Reader()
	v := h.value(r, t, r.UintAt(a, h.VM.Format.SizeOf(t)))
	return v, r.Err()
}

func littleEndian(p []byte) uint64 {
	var word [8]byte
	copy(word[:], p)
	return binary.LittleEndian.Uint64(word[:])
}
