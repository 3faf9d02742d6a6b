package heap

import "github.com/jsa-tools/jsa/target"

// LockState is what a mark word's low bits say.
type LockState string

// The states of a mark word.
const (
	Unlocked LockState = "unlocked"
	// Biasable and Biased occur up to JDK 17. A biased object may or may not be locked.
	Biasable LockState = "biasable"
	Biased   LockState = "biased"
	// ThinLocked is held by one thread, with no monitor.
	ThinLocked LockState = "thin-locked"
	// Inflated has a monitor, which need not have an owner.
	Inflated LockState = "inflated"
	// Forwarded means that the collector has moved or marked the object.
	Forwarded LockState = "forwarded"
)

// Mark is a decoded mark word.
type Mark struct {
	Word uint64
	Lock LockState
	// Age is the number of young collections survived. It is 0 when Forwarded.
	Age int
	// Hash is the identity hash, or 0 if none has been asked for yet.
	Hash uint32
	// Pointer is the thread of a bias, the stack slot of a thin lock or the monitor,
	// where the word holds one.
	Pointer target.Address
}

// Marker is a Source whose objects have their mark words.
type Marker interface {
	DecodeMark(word uint64) (Mark, error)
}

// HasMarks reports whether the source is a Marker.
func (h *Heap) HasMarks() bool {
	_, has := h.source.(Marker)
	return has
}

// Mark decodes the object's mark word.
func (o Object) Mark() (Mark, error) {
	if err := o.usable(); err != nil {
		return Mark{}, err
	}
	if o.IsFlat() {
		return Mark{}, target.Errorf(ErrFlat, "a flat %s has no header", o.Class.Name)
	}
	marker, has := o.heap.source.(Marker)
	if !has {
		return Mark{}, target.Errorf(target.ErrUnsupported, "the headers of objects are not kept here: a running JVM, a core or a snapshot has them")
	}
	word, err := o.heap.read(o.Address, wordSize)
	if err != nil {
		return Mark{}, err
	}
	return marker.DecodeMark(word)
}
