package heap

import "github.com/jsa-tools/jsa/target"

// Retain reads what following a reference takes beside the objects, so that a capture holds it. It returns the used memory.
func (h *Heap) Retain() ([]target.Range, error) {
	r := h.VM.Reader()
	used, err := h.Used()
	r.Fail(err)
	if z := h.coloured(); z != nil {
		z.retain(r)
	}
	return used, r.Err()
}
