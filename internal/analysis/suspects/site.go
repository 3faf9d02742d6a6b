package suspects

import (
	"github.com/jsa-tools/jsa/heap"
)

// A site is where a developer would look for an object: the last field on its path that is no part of a collection, or else its root.
type site struct {
	field, root string
	// held is what the field holds, and owner what has the field, if an object does.
	held, owner heap.Vertex
}

func (s *scene) siteOf(v heap.Vertex) site {
	for start := s.classes.of(s.ObjectOf(v).Class); ; {
		parent := s.Parent(v)
		if !s.IsObject(parent) {
			return site{root: s.rootOf(parent), held: v, owner: heap.NoVertex}
		}
		if c := s.classes.of(s.ObjectOf(parent).Class); c.role == actor || c.role == plain && c != start {
			found := site{held: v, owner: parent}
			if owner, name := s.names.Field(parent, v); name != "" {
				found.field = s.classes.of(owner).name + "." + name
			}
			return found
		} else if c.role == localEntry {
			return s.localSite(parent, v)
		}
		v = parent
	}
}

const rootlessLocal = "a ThreadLocal that nothing refers to"

// localSite is for the value of a ThreadLocal, which is known by the field that has the ThreadLocal.
func (s *scene) localSite(entry, value heap.Vertex) site {
	found := site{root: rootlessLocal, held: value, owner: heap.NoVertex}
	local := s.localOf(entry)
	if local == heap.NoVertex {
		return found
	}
	if parent := s.Parent(local); s.IsObject(parent) && !s.ObjectOf(parent).Class.IsArray() {
		if owner, name := s.names.Field(parent, local); name != "" {
			return site{field: s.classes.of(owner).name + "." + name, held: local, owner: parent}
		}
	}
	found.root = "a ThreadLocal"
	return found
}

// localOf returns the ThreadLocal of an entry in a thread's map, if something else holds that.
func (s *scene) localOf(entry heap.Vertex) heap.Vertex {
	if local := s.VertexAt(s.ObjectOf(entry).Ref("referent").Address); s.InTree(local) {
		return local
	}
	return heap.NoVertex
}

// rootOf describes a group without its thread.
func (s *scene) rootOf(group heap.Vertex) string {
	if s.GroupOf(group).Kind == "" {
		return ""
	}
	return s.names.Root(s.GroupOf(group)).Redacted().String()
}

// frameOf reports whether only running methods hold an object, and names the one on its path if it can.
func (s *scene) frameOf(v heap.Vertex) (method string, found bool) {
	if strength := s.StrengthOf(v); strength != heap.ByStack {
		return "", strength == heap.ByVirtualThread
	}
	root, _ := s.Tail(s.Origin(v), originSteps)
	if address := s.GroupOf(root[0]).Method; address != 0 {
		method, _ = s.MethodName(address)
	}
	return method, true
}

// originSteps is the length of the path to an Origin.
const originSteps = 3
