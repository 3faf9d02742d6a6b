package heap

import (
	"iter"
	"math/bits"
	"sync/atomic"
)

// Bits is a set of small numbers: the words of a heap, vertices or junctions.
type Bits[N ~int32 | ~uint64] []uint64

// NewBits returns an empty set with room for the numbers below n.
func NewBits[N ~int32 | ~uint64](n int) Bits[N] { return make(Bits[N], n/64+1) }

// Has reports whether i is in the set.
func (b Bits[N]) Has(i N) bool { return b[i>>6]>>(i&63)&1 != 0 }

// Set adds i.
func (b Bits[N]) Set(i N) { b[i>>6] |= 1 << (i & 63) }

func (b Bits[N]) clear(i N) { b[i>>6] &^= 1 << (i & 63) }

// Claim adds i, and reports whether it is new. Unlike Set, it and IsClaimed can be called from many goroutines at once.
func (b Bits[N]) Claim(i N) bool {
	word, bit := &b[i>>6], uint64(1)<<(i&63)
	return atomic.LoadUint64(word)&bit == 0 && atomic.OrUint64(word, bit)&bit == 0
}

// IsClaimed is Has beside calls of Claim.
func (b Bits[N]) IsClaimed(i N) bool { return atomic.LoadUint64(&b[i>>6])>>(i&63)&1 != 0 }

// Between yields the numbers from first, a multiple of 64, up to but not including end.
func (b Bits[N]) Between(first, end N) iter.Seq[N] {
	return func(yield func(N) bool) {
		for i := int(first >> 6); i*64 < int(end); i++ {
			for word := b[i]; word != 0; word &= word - 1 {
				if n := N(i*64 + bits.TrailingZeros64(word)); n >= end || !yield(n) {
					return
				}
			}
		}
	}
}

// rank counts the numbers below i, given how many lie before each word.
func (b Bits[N]) rank(before []int32, i N) int32 {
	return before[i>>6] + int32(bits.OnesCount64(b[i>>6]&(1<<(i&63)-1)))
}

func (b Bits[N]) hasAny(first, end N) bool {
	_, found := b.last(first, end)
	return found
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
