package vmstructs

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// maxBytes bounds a single read whose length comes from the target.
const maxBytes = 64 << 20

// Reader decodes C++ values. It keeps its first error, as bufio.Scanner does, and from then on
// returns zeros, which ends any loop over a linked list. It is not safe for concurrent use.
type Reader struct {
	mem  target.Memory
	word target.Size
	err  error
	buf  [8]byte
	// text is the length of all C strings read so far.
	text int
	part [textStep]byte

	// focus, once made, is a copy of the bytes at focusAt.
	focus   []byte
	focusAt target.Address
}

// Reads of a C string end on a multiple of textStep, so they never run into an unmapped page.
const textStep = 64

// NewReader returns a reader for a target whose pointers are word bytes wide.
func NewReader(mem target.Memory, word target.Size) *Reader { return &Reader{mem: mem, word: word} }

// Err returns the first failure.
func (r *Reader) Err() error { return r.err }

// Fail records err unless it is nil or there has been a failure already.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// Corruptf records a target.ErrCorrupt with the given description.
func (r *Reader) Corruptf(format string, args ...any) {
	r.Fail(target.Errorf(target.ErrCorrupt, format, args...))
}

// Limit returns n, a count read from the target, if it is within 0..limit. Otherwise it fails and returns 0.
func (r *Reader) Limit(what string, n int64, limit int) int {
	if n < 0 || n > int64(limit) {
		r.Corruptf("implausible number of %s: %d", what, n)
		return 0
	}
	return int(n)
}

// Focus copies the start of the struct at a. Until the next call, integers and pointers in it are
// read from that copy, which is much faster for a struct with many members.
func (r *Reader) Focus(a target.Address) {
	const size = 384
	r.focus, r.focusAt = slices.Grow(r.focus[:0], size)[:size], a
	if r.mem.Read(r.focus, a) != nil {
		r.focus = r.focus[:0]
	}
}

// UintAt reads an unsigned integer of 1, 2, 4 or 8 bytes.
func (r *Reader) UintAt(a target.Address, width target.Size) uint64 {
	if r.err != nil {
		return 0
	}
	if at := a.Sub(r.focusAt); at < target.Size(len(r.focus)) && len(r.focus[at:]) >= len(r.buf) {
		return binary.LittleEndian.Uint64(r.focus[at:]) & (1<<(8*min(width, 8)) - 1)
	}
	r.buf = [8]byte{}
	if r.err = r.mem.Read(r.buf[:min(width, 8)], a); r.err != nil {
		return 0
	}
	return binary.LittleEndian.Uint64(r.buf[:])
}

// IntAt reads a signed integer of 1, 2, 4 or 8 bytes.
func (r *Reader) IntAt(a target.Address, width target.Size) int64 {
	unused := 64 - 8*min(width, 8)
	return int64(r.UintAt(a, width)<<unused) >> unused
}

// PointerAt reads a pointer.
func (r *Reader) PointerAt(a target.Address) target.Address {
	return target.Address(r.UintAt(a, r.word))
}

// Element reads item i of an array of pointers.
func (r *Reader) Element(array target.Address, i int) target.Address {
	return r.PointerAt(array.Add(target.Size(i) * r.word))
}

// Uint reads an unsigned member of the struct at base.
func (r *Reader) Uint(base target.Address, f Field) uint64 { return r.UintAt(f.In(base), f.Width) }

// Int reads a signed member of the struct at base.
func (r *Reader) Int(base target.Address, f Field) int64 { return r.IntAt(f.In(base), f.Width) }

// Pointer reads a pointer member of the struct at base.
func (r *Reader) Pointer(base target.Address, f Field) target.Address { return r.PointerAt(f.In(base)) }

// StaticUint reads an unsigned static member.
func (r *Reader) StaticUint(s Static) uint64 { return r.UintAt(s.Address, s.Width) }

// StaticInt reads a signed static member.
func (r *Reader) StaticInt(s Static) int64 { return r.IntAt(s.Address, s.Width) }

// StaticPointer reads a static pointer.
func (r *Reader) StaticPointer(s Static) target.Address { return r.PointerAt(s.Address) }

// Bytes reads n bytes, or returns nil.
func (r *Reader) Bytes(a target.Address, n target.Size) []byte {
	if n > maxBytes {
		r.Corruptf("implausible length %d at %v", n, a)
	}
	if r.err != nil {
		return nil
	}
	p := make([]byte, n)
	if r.err = r.mem.Read(p, a); r.err != nil {
		return nil
	}
	return p
}

// Words reads n 64-bit words, or returns nil.
func (r *Reader) Words(a target.Address, n int) []uint64 {
	data := r.Bytes(a, 8*target.Size(n))
	if data == nil {
		return nil
	}
	words := make([]uint64, n)
	for i := range words {
		words[i] = binary.LittleEndian.Uint64(data[8*i:])
	}
	return words
}

// List yields the nodes of a linked list. A cycle, or more than limit nodes, is a failure.
func (r *Reader) List(what string, first target.Address, next Field, limit int) iter.Seq[target.Address] {
	return func(yield func(target.Address) bool) {
		// Brent's method: a cycle leads back to the node that was noted at the last power of two.
		var noted target.Address
		for node, n := first, 1; node != 0 && r.err == nil; node, n = r.Pointer(node, next), n+1 {
			if node == noted || n > limit {
				r.Corruptf("the list of %s does not end", what)
				return
			}
			if n&(n-1) == 0 {
				noted = node
			}
			if !yield(node) {
				return
			}
		}
	}
}

// CString reads a NUL-terminated string. A null pointer gives "". All the strings of one reader
// may take 16 MB together, since every row of a table could point at the same long one.
func (r *Reader) CString(a target.Address) string {
	const limit = 16 << 20
	text := make([]byte, 0, 2*textStep)
	for a != 0 && r.err == nil {
		part := r.part[a%textStep:]
		if r.err = r.mem.Read(part, a); r.err != nil {
			break
		}
		part, _, ended := bytes.Cut(part, []byte{0})
		text = append(text, part...)
		a = a.Add(target.Size(len(part)))
		if r.text += len(part); r.text > limit {
			r.Corruptf("implausibly long C strings at %v", a)
		} else if ended {
			return string(text)
		}
	}
	return ""
}
