package holders

import (
	"strings"
	"sync"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// branch is a path with its indexes and repeated links folded. Branches that begin alike share a parent.
type branch struct {
	parent *branch
	// root is set where parent is not.
	root     *heap.Group
	turn     turn
	depth    int
	strength heap.Strength
	// number spreads the branches over a cache.
	number int
}

// turn is an edge without what tells it from others of its kind.
type turn struct {
	from, to *heap.Class
	// mirrored tells apart the mirrors, which are all of one class.
	mirrored target.Address
	offset   target.Size
	kind     heap.EdgeKind
}

type fork struct {
	at   *branch
	turn turn
}

// A heap can have as many branches as objects, and one as long.
const maxBranches, maxBranchDepth = 100_000, 64

// branches says where each fork leads. It is safe for concurrent use.
type branches struct {
	lock  sync.Mutex
	forks map[fork]*branch
	// full is set once a fork has found no room.
	full bool
}

// beyond returns nil if there are too many.
func (b *branches) beyond(f fork) *branch {
	b.lock.Lock()
	defer b.lock.Unlock()
	if next := b.forks[f]; next != nil {
		return next
	} else if b.full = len(b.forks) >= maxBranches; b.full {
		return nil
	}
	held, next := max(f.at.strength, f.turn.kind.Strength()), f.at.loop(f.turn)
	if next == nil || next.strength != held {
		next = &branch{parent: f.at, turn: f.turn, depth: f.at.depth + 1, strength: held, number: len(b.forks)}
	}
	b.forks[f] = next
	return next
}

// loop returns the earlier branch that a turn comes back to, if it repeats a link.
func (r *branch) loop(t turn) *branch {
	if t.to == nil || t.mirrored != 0 {
		return nil
	}
	if t.to == t.from && !t.to.IsArray() {
		return r
	}
	// A map in a map takes the same turns as the outer one, and is no loop.
	if r.depth < maxBranchDepth && (t.to.IsArray() || strings.HasPrefix(t.to.Name, "java.")) {
		return nil
	}
	for ; r != nil; r = r.parent {
		if r.turn == t {
			return r
		}
	}
	return nil
}
