package holders

import (
	"strings"

	"github.com/jsa-tools/jsa/heap"
)

// Namer lends the wording of holders to other analyses.
type Namer struct{ names namer }

// NewNamer returns a Namer for the vertices of a graph.
func NewNamer(g *heap.Holding) Namer { return Namer{newNamer(g)} }

// Name names an object that is held.
func (n Namer) Name(v heap.Vertex) Name { return n.names.name(v) }

// Root describes a group of roots.
func (n Namer) Root(group *heap.Group) Route { return n.names.rootOf(group) }

// Field returns the field by which an object holds a vertex, with the object's class or that of the static field.
// The name is empty if Java has none for the link.
func (n Namer) Field(from, to heap.Vertex) (owner *heap.Class, name string) {
	l := n.names.link(from, to)
	if owner = l.static; owner == nil {
		owner = n.names.ObjectOf(from).Class
	}
	return owner, l.step[strings.LastIndexByte(l.step, '.')+1:]
}

// KinName is what the name of a generated class has in common with those of its pattern, in any JVM.
func KinName(class string) string { return serialNumber.ReplaceAllString(class, "$1*") }
