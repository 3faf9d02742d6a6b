package heap

import (
	"fmt"
	"math"

	"github.com/jsa-tools/jsa/target"
)

// Narrow is a compressed pointer.
type Narrow uint32

func (n Narrow) String() string { return fmt.Sprintf("%#x", uint32(n)) }

// MarshalText makes a narrow value a "0x…" string in JSON, like an address.
func (n Narrow) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

// Encoding is how one kind of pointer, oop or klass, is stored in objects.
type Encoding struct {
	// Enabled is false for plain pointers. Base, Shift and Bits are then 0.
	Enabled bool
	// Size is the bytes that a stored pointer takes.
	Size  target.Size
	Base  target.Address
	Shift uint
	// Bits is the width of a narrow value: 32, or fewer in a compact header.
	Bits uint
}

// Decode returns the address that n stands for. Null stays null.
func (e Encoding) Decode(n Narrow) target.Address {
	if n == 0 {
		return 0
	}
	return e.Base.Add(target.Size(n) << e.Shift)
}

// Encode returns the narrow value of an address, or says why there is none. Null stays null.
func (e Encoding) Encode(a target.Address) (Narrow, error) {
	distance := a.Sub(e.Base)
	switch {
	case !e.Enabled:
		return 0, fmt.Errorf("%v cannot be encoded: this kind of pointer is not compressed", a)
	case a == 0:
		return 0, nil
	case a <= e.Base:
		return 0, fmt.Errorf("%v cannot be encoded: it is not above the base %v", a, e.Base)
	case distance >= e.Reach():
		return 0, fmt.Errorf("%v cannot be encoded: %d bits reach only to %v", a, e.Bits, e.Base.Add(e.Reach()))
	case distance%(1<<e.Shift) != 0:
		return 0, fmt.Errorf("%v cannot be encoded: it is not a multiple of %d bytes from the base %v", a, 1<<e.Shift, e.Base)
	}
	return Narrow(distance >> e.Shift), nil
}

// Reach returns how many bytes from the base the encoding can address.
func (e Encoding) Reach() target.Size {
	if !e.Enabled {
		return math.MaxUint64
	}
	return 1 << (e.Bits + e.Shift)
}

// OopMode is HotSpot's name for a combination of base and shift.
type OopMode string

// The modes, from the cheapest to decode to the dearest.
const (
	ModeOff          OopMode = "off"
	ModeUnscaled     OopMode = "unscaled"
	ModeZeroBased    OopMode = "zero-based"
	ModeDisjointBase OopMode = "disjoint-base"
	ModeHeapBased    OopMode = "heap-based"
)

// Mode names the encoding, taken as one of oops.
func (e Encoding) Mode() OopMode {
	switch {
	case !e.Enabled:
		return ModeOff
	case e.Base == 0 && e.Shift == 0:
		return ModeUnscaled
	case e.Base == 0:
		return ModeZeroBased
	case target.Size(e.Base)%e.Reach() == 0:
		// The base shares no bit with a shifted narrow value.
		return ModeDisjointBase
	}
	return ModeHeapBased
}
