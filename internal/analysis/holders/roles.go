package holders

import (
	"regexp"
	"sync/atomic"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
)

type role uint8

const (
	unknownRole role = iota
	plainRole
	mirrorRole
	loaderRole
	// partRole is a node or a table of nodes in one of the JDK's collections.
	partRole
	arrayRole
	collectionRole
	// wrapperRole is a collection that keeps its elements in another.
	wrapperRole
)

var partNames = regexp.MustCompile(`^(\[L)?(java\.util\..*\$\w*(Node|Entry|TreeBin|Index)|java\.lang\.ThreadLocal\$ThreadLocalMap(\$Entry)?);?$`)

// roles finds the role of each class when it is first met. It is safe for concurrent use.
type roles struct {
	heap *heap.Heap
	// known is indexed by class number.
	known []atomic.Uint32
}

func newRoles(ix *heap.Index) roles { return roles{ix.Heap, make([]atomic.Uint32, len(ix.Tallies()))} }

// of goes by the class alone: what a wrapper holds differs from one object to the next.
func (r roles) of(class *heap.Class) role {
	known := &r.known[class.Number()]
	if known.Load() == uint32(unknownRole) {
		known.Store(uint32(r.find(class)))
	}
	return role(known.Load())
}

func (r roles) find(class *heap.Class) role {
	switch {
	case class.Name == heap.MirrorClass:
		return mirrorRole
	case class.Extends(heap.LoaderClass):
		return loaderRole
	case partNames.MatchString(class.Name):
		return partRole
	case class.Element == heap.Reference:
		return arrayRole
	}
	switch collection, wrapper := collections.NewReader(r.heap, 0).Classify(class); {
	case !collection:
		return plainRole
	case wrapper:
		return wrapperRole
	}
	return collectionRole
}

// looksThrough reports whether a child is plumbing. A virtual parent has no known role.
func looksThrough(parent, child role, top bool) bool {
	switch child {
	case mirrorRole:
		return true
	case loaderRole:
		// A loader that one object holds is how a loader leak shows.
		return parent == unknownRole
	case partRole:
		return !top
	case arrayRole:
		return parent == collectionRole || parent == wrapperRole
	case collectionRole, wrapperRole:
		return parent == wrapperRole
	}
	return false
}
