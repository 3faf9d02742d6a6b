// Package heap is a Java heap, whatever its source: classes, objects, values, references and roots.
//
// A Source gives bytes at addresses, and the tables that say how to read them. A Heap reads single objects from it.
// Where the source holds all the bytes in this process, a Graph follows references at large, and its Index
// answers what is reachable, by which path, and what keeps what alive.
//
// Only the names of the module's root package are promised to other programs.
package heap

import (
	"encoding/binary"
	"errors"
	"sync"

	"github.com/jsa-tools/jsa/target"
)

// The failures of reading a heap.
var (
	// ErrNoSuch means that the class, field or object asked for does not exist.
	ErrNoSuch = errors.New("no such class, field or object")
	// ErrAmbiguous means that a name fits several things. The message lists them.
	ErrAmbiguous = errors.New("ambiguous name")
	// ErrNull means that a path of fields ran into a null reference.
	ErrNull = errors.New("null reference")
	// ErrUnsettled means that the JVM was stopped in the middle of an allocation, a collection or a change of frames.
	// A later stop may find it in order.
	ErrUnsettled = errors.New("the JVM is not in a readable state")
)

// Source is one moment of a heap. It is safe for concurrent use. One that has mark words is a Marker too.
type Source interface {
	// Memory holds the objects, little-endian and laid out as the Format says, and what a Handle points at.
	target.Memory
	// Bounds returns the addresses at which objects can lie.
	Bounds() target.Range
	// IsCopy reports whether reading holds up no JVM.
	IsCopy() bool
	// Classes lists the loaded classes, arrays included. Equal classes are equal pointers.
	Classes() ([]*Class, error)
	ClassAt(target.Address) (*Class, error)
	Mirrors() (MirrorLayout, error)
	// MethodName returns "Class.method" for the Method of a root.
	MethodName(target.Address) (string, error)
	// Resolve returns the present address of the object that a full-width, non-null reference names.
	Resolve(reference uint64) (target.Address, error)
	// Containing returns the object whose bytes include an address, and how far in that lies, or an ErrNoSuch.
	Containing(target.Address) (start target.Address, offset target.Size, err error)
}

// Handle is the address of a full-width reference outside the Java heap, or 0 for none.
type Handle target.Address

// Heap reads the objects of a Source, and is valid for as long as that is.
type Heap struct {
	Format Format
	// Release is the number in "JDK 17".
	Release int
	// Caveats collects what qualifies the answers that rest on this heap.
	*Caveats

	source  Source
	classes func() ([]*Class, error)
	stackOf func() map[target.Address]Stack
	plain   origin
	// graph, once there is one, decodes objects without going through the source.
	graph *Graph

	modulesLock sync.Mutex
	modules     map[target.Address]string
}

// New reads nothing until the heap is used.
func New(source Source, format Format, release int) *Heap {
	h := &Heap{
		Format: format, Release: release, Caveats: &Caveats{},
		source: source, classes: sync.OnceValues(source.Classes), modules: map[target.Address]string{},
	}
	h.plain.heap, h.stackOf = h, sync.OnceValue(h.stacksByThread)
	return h
}

// Classes lists the loaded classes, arrays included. The caller must not change the slice.
func (h *Heap) Classes() ([]*Class, error) { return h.classes() }

// Memory returns the bytes in which the objects lie. Unless the source is a heap dump, it has native memory too.
func (h *Heap) Memory() target.Memory { return h.source }

// IsCopy reports whether reading holds up no JVM.
func (h *Heap) IsCopy() bool { return h.source.IsCopy() }

// MethodName returns "Class.method" for the Method of a root.
func (h *Heap) MethodName(method target.Address) (string, error) { return h.source.MethodName(method) }

const wordSize target.Size = 8

// read returns an unsigned number of up to 8 bytes.
func (h *Heap) read(a target.Address, width target.Size) (uint64, error) {
	var word [wordSize]byte
	err := h.source.Read(word[:width], a)
	return binary.LittleEndian.Uint64(word[:]), err
}

// load reads up to 8 bytes at an offset. What lies past the data reads as 0.
func load(data []byte, at target.Size) uint64 {
	if uint64(at)+8 <= uint64(len(data)) {
		return binary.LittleEndian.Uint64(data[at:])
	}
	return loadShort(data, at)
}

func loadShort(data []byte, at target.Size) uint64 {
	var word [wordSize]byte
	copy(word[:], data[min(at, target.Size(len(data))):])
	return binary.LittleEndian.Uint64(word[:])
}

// resolve turns a full-width reference into an address.
func (h *Heap) resolve(reference uint64) (target.Address, error) {
	if reference == 0 {
		return 0, nil
	}
	return h.source.Resolve(reference)
}

func (h *Heap) inHandle(handle Handle) (target.Address, error) {
	if handle == 0 {
		return 0, nil
	}
	reference, err := h.read(target.Address(handle), h.Format.AddressSize)
	if err != nil {
		return 0, err
	}
	return h.resolve(reference)
}
