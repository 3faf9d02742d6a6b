package heap

import "math/bits"

// Bits is a set of small numbers: the words of a heap, vertices or places.
type Bits[N ~int32 | ~uint64] []uint64

// NewBits returns an empty set with room for the numbers below n.
func NewBits[N ~int32 | ~uint64](n int) Bits[N] { return make(Bits[N], n/64+1) }

// Has reports whether i is in the set.
func (b Bits[N]) Has(i N) bool { return b[i>>6]>>(i&63)&1 != 0 }

// Set adds i.
func (b Bits[N]) Set(i N) { b[i>>6] |= 1 << (i & 63) }

func (b Bits[N]) clear(i N) { b[i>>6] &^= 1 << (i & 63) }

func (b Bits[N]) count() (n int) {
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// last returns the highest number from first up to, but not including, end.
func (b Bits[N]) last(first, end N) (i N, found bool) {
	for end > first {
		below := b[(end-1)/64] << (63 - (end-1)%64)
		if below != 0 {
			i = end - 1 - N(bits.LeadingZeros64(below))
			return i, i >= first
		}
		end = (end - 1) &^ 63
	}
	return 0, false
}
