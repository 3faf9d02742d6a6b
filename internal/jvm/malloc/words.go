package malloc

import (
	"encoding/binary"
	"iter"
	"math"

	"github.com/jsa-tools/jsa/target"
)

const leastPage = 4096

// words reads aligned words through a window, in place where the target allows. What is missing reads as 0, which no check accepts.
type words struct {
	target target.Target
	start  target.Address
	window []byte
	page   [leastPage]byte
}

// from returns some bytes from an aligned address on: at least a word, or none.
func (w *words) from(a target.Address) []byte {
	if a.Sub(w.start) >= target.Size(len(w.window)) {
		w.move(a &^ (leastPage - 1))
	}
	return w.window[min(a.Sub(w.start), target.Size(len(w.window))):]
}

func (w *words) move(page target.Address) {
	// A snapshot checks the sums of all that is viewed.
	const most = 16 << 10
	w.start, w.window = page, nil
	if viewer, ok := w.target.(target.Viewer); ok && page < math.MaxUint64-most {
		w.window = viewer.View(target.Range{Start: page, End: page + most})
		w.window = w.window[:len(w.window)&^(leastPage-1)]
	}
	if len(w.window) == 0 && w.target.Read(w.page[:], page) == nil {
		w.window = w.page[:]
	}
}

func (w *words) pointer(a target.Address) target.Address {
	if a%word != 0 {
		return 0
	}
	if b := w.from(a); len(b) >= word {
		return target.Address(binary.LittleEndian.Uint64(b))
	}
	return 0
}

func (w *words) size(a target.Address) target.Size { return target.Size(w.pointer(a)) }

// in yields the words of a range that are not 0, each after its address. It ends at the first page that is missing.
// The loop's body must not use w.
func (w *words) in(r target.Range) iter.Seq2[target.Address, target.Address] {
	return func(yield func(at, value target.Address) bool) {
		for at := alignUp(r.Start, word); at < r.End && r.End-at >= word; {
			b := w.from(at)
			if len(b) == 0 {
				return
			}
			for b = b[:min(target.Size(len(b)), r.End.Sub(at))]; len(b) >= word; b, at = b[word:], at+word {
				if value := binary.LittleEndian.Uint64(b); value != 0 && !yield(at, target.Address(value)) {
					return
				}
			}
		}
	}
}

// written leaves out the pages of anonymous memory that the target knows to be zeros. A reservation may have terabytes of them.
func written(t target.Target, r target.Range) []target.Range {
	if pager, ok := t.(target.Pager); ok {
		if own, err := pager.OwnPages(r); err == nil {
			return own
		}
	}
	return []target.Range{r}
}

// values is words.in for a range that may be large, or have gaps.
func (h *Heap) values(w *words, r target.Range) iter.Seq[target.Address] {
	const large = 64 << 10
	return func(yield func(target.Address) bool) {
		parts := []target.Range{r}
		if r.Size() > large {
			parts = written(h.target, r)
		}
		for _, part := range parts {
			for _, value := range w.in(part.Intersect(r)) {
				if !yield(value) {
					return
				}
			}
		}
	}
}
