package collections

// ring reads length elements that begin at the slot start and wrap around the array's end.
func (w *walk) ring(array object, start, length int) {
	if length < 0 || length > array.Length || start < 0 || start > array.Length {
		w.doubt("it records %d elements from slot %d, in an array of %d", length, start, array.Length)
		return
	}
	w.Length = length
	for i := w.first; i < length && len(w.Entries) < w.want; i = w.first + len(w.Entries) {
		values, err := array.Elements((start+i)%array.Length, min(length-i, w.want-len(w.Entries), slotsPerRead))
		if w.fail(err); w.err != nil || !w.spend(len(values)) {
			return
		}
		for _, v := range values {
			if v.Address() == 0 && w.Kind == Queue {
				w.doubt("it holds a null, which it does not permit")
			}
			w.Entries = append(w.Entries, Entry{Value: v.Address()})
		}
	}
}

func (w *walk) arrayPrefix(o object) { w.ring(w.storage(o, w.array), 0, w.number(o, w.size)) }

func wholeArray(name string) func(*walk, object) {
	return func(w *walk, o object) {
		array := w.storage(o, name)
		w.ring(array, 0, array.Length)
	}
}

func (w *walk) arrayDeque(o object) {
	array, head := w.storage(o, w.array), w.number(o, w.head)
	length := w.number(o, w.tail) - head
	if length < 0 {
		length += array.Length
	}
	// The ends meet when the deque is empty, and for a moment when it is full.
	if length == 0 && w.slot(array, head) != 0 {
		w.doubt("it is empty by its indexes, but not by its array")
	}
	w.ring(array, head, length)
}

func (w *walk) arrayBlockingQueue(o object) {
	w.ring(w.storage(o, "items"), w.number(o, "takeIndex"), w.number(o, "count"))
}
