package waste

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// fieldFinder finds the offsets of a class's fields, and keeps its first error.
type fieldFinder struct {
	vm *hotspot.VM
	// The fields are those of base, which may be a superclass of class: a subclass can hide them.
	class, base *hotspot.Class
	err         error
}

// offset returns 0 for the name "". Any other offset lies inside each object of the class.
func (f *fieldFinder) offset(name string, want hotspot.BasicType) target.Size {
	if name == "" {
		return 0
	}
	field, err := f.vm.FindField(f.base, name)
	if err == nil && (field.Type.Basic() != want || field.Offset == 0 || field.Offset+f.vm.Format.SizeOf(want) > f.class.InstanceSize) {
		err = fmt.Errorf("%s.%s is no %v inside its object", f.base.Name, name, want)
	}
	f.err = cmp.Or(f.err, err)
	return field.Offset
}

func intAt(n heap.Node, offset target.Size) int64 {
	return int64(int32(binary.LittleEndian.Uint32(n.Data[offset:])))
}

func longAt(n heap.Node, offset target.Size) int64 {
	return int64(binary.LittleEndian.Uint64(n.Data[offset:]))
}

func (s *search) follow(n heap.Node, offset target.Size) (to heap.Node, found bool) {
	return s.set.Node(s.set.Reference(n.Data[offset:]))
}

func sizeOf(n heap.Node) target.Size { return target.Size(len(n.Data)) }
