package target

import (
	"fmt"
	"strconv"
)

// Address is a virtual address in the target, never in this process.
type Address uint64

// Size is a length, or a distance from the start of something, in bytes.
type Size uint64

// Add returns the address n bytes above a.
func (a Address) Add(n Size) Address { return a + Address(n) }

// Sub returns the distance from b up to a.
func (a Address) Sub(b Address) Size { return Size(a - b) }

func (a Address) String() string { return "0x" + strconv.FormatUint(uint64(a), 16) }

// MarshalText makes an address a "0x…" string in JSON, whose numbers lose bits past 2^53.
func (a Address) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// AlignUp rounds s up to a multiple of unit, which is a power of two.
func (s Size) AlignUp(unit Size) Size { return (s + unit - 1) &^ (unit - 1) }

// Range is the addresses from Start up to, but not including, End.
type Range struct{ Start, End Address }

// Size returns the length of r.
func (r Range) Size() Size { return r.End.Sub(r.Start) }

// Contains reports whether a lies in r.
func (r Range) Contains(a Address) bool { return r.Start <= a && a < r.End }

// Compare returns 0 if r contains a, -1 if r lies below a and +1 if above.
// It suits slices.BinarySearchFunc over sorted ranges.
func (r Range) Compare(a Address) int {
	switch {
	case r.End <= a:
		return -1
	case r.Start > a:
		return 1
	}
	return 0
}

func (r Range) String() string { return fmt.Sprintf("%v-%v", r.Start, r.End) }
