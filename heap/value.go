package heap

import (
	"math"

	"github.com/jsa-tools/jsa/target"
)

// Value is the content of a field or array element.
type Value struct {
	Type BasicType
	// bits is a primitive as stored, or the decoded address of a reference.
	bits uint64
}

// Int returns a boolean, char or integer, with the sign that Java gives it.
func (v Value) Int() int64 {
	switch v.Type {
	case Byte:
		return int64(int8(v.bits))
	case Short:
		return int64(int16(v.bits))
	case Int:
		return int64(int32(v.bits))
	}
	return int64(v.bits)
}

// Float returns a float or double.
func (v Value) Float() float64 {
	if v.Type == Float {
		return float64(math.Float32frombits(uint32(v.bits)))
	}
	return math.Float64frombits(v.bits)
}

// Address returns where the object that a reference names now lies, or 0 for null and for primitives.
func (v Value) Address() target.Address {
	if v.Type != Reference {
		return 0
	}
	return target.Address(v.bits)
}

// PrimitiveIn returns the primitive that starts p, which is part of an object's Bytes.
func PrimitiveIn(p []byte, t BasicType) Value {
	return PrimitiveOf(t, load(p, 0))
}

func (h *Heap) value(t BasicType, stored uint64) (Value, error) {
	if t != Reference {
		return Value{Type: t, bits: stored}, nil
	}
	if oops := h.Format.Oops; oops.Enabled {
		stored = uint64(oops.Decode(Narrow(stored)))
	}
	a, err := h.resolve(stored)
	return Value{Type: t, bits: uint64(a)}, err
}
