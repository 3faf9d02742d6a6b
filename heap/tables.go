package heap

import (
	"unsafe"

	"github.com/jsa-tools/jsa/target"
)

// Room is where the tables go that grow with a heap. It is safe for concurrent use.
type Room interface {
	// Take returns zeroed memory, which is valid for as long as the heap is.
	Take(target.Size) ([]byte, error)
	// Release gives back what Take has returned.
	Release([]byte)
}

// tables is some memory that is given back together.
type tables struct {
	room  Room
	taken [][]byte
	// err is the first failure. What has been taken since is nil.
	err error
}

// leastTaken is the size up to which Go's heap will do.
const leastTaken = 1 << 20

// take returns n zero values of a type that has no pointers.
func take[T any](t *tables, n int) []T {
	size := target.Size(n) * target.Size(unsafe.Sizeof(*new(T)))
	if t.err != nil {
		return nil
	} else if t.room == nil || size < leastTaken {
		return make([]T, n)
	}
	var data []byte
	if data, t.err = t.room.Take(size); t.err != nil {
		return nil
	}
	t.taken = append(t.taken, data)
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), n)
}

// takeOrMake is for a table that is small beside the heap, and that is read at random: a Room has larger pages.
func takeOrMake[T any](t *tables, n int) []T {
	if table := take[T](t, n); table != nil {
		return table
	}
	return make([]T, n)
}

func (t *tables) release() {
	for _, data := range t.taken {
		t.room.Release(data)
	}
	t.taken = nil
}

// releaseIf is for a deferred call.
func (t *tables) releaseIf(failed *error) {
	if *failed != nil {
		t.release()
	}
}
