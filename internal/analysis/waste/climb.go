package waste

import (
	"cmp"
	"sync/atomic"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// paths is what the climbers share.
type paths struct {
	*heap.Holding
	containers containers
	// shortcuts has, for one vertex in each block, where a climb through it has ended, plus one. A list may be millions long.
	shortcuts []atomic.Int32
}

const blockBits = 4

func newPaths(g *heap.Holding) *paths {
	return &paths{g, findContainers(g.Index), make([]atomic.Int32, g.Order()>>blockBits+1)}
}

// shortcutAt picks a block's vertex by hash, since the nodes of a list lie at even distances. It is nil for the others.
func (p *paths) shortcutAt(v heap.Vertex) *atomic.Int32 {
	const fibonacciHash = 0x9E3779B9
	if block := uint32(v) >> blockBits; block*fibonacciHash>>(32-blockBits) == uint32(v)%(1<<blockBits) {
		return &p.shortcuts[block]
	}
	return nil
}

// climber finds owners for one core. It goes up an object's shortest path, to the first field that is no container's.
type climber struct {
	*paths
	accounts map[string]*account
	// instances and statics are indexed by class number, and filled in as classes are met.
	instances, statics [][]field
	// recent is a cache of containers, by vertex. A climb adds the first few that it passes.
	recent [1 << 12]summit
	fresh  []heap.Vertex
	passed []*atomic.Int32
	err    error
}

// field is one that can own waste.
type field struct {
	offset target.Size
	owner  *account
}

// summit is where the climb from a vertex ends: top is the object that the owner refers to.
type summit struct {
	from, top heap.Vertex
	owner     *account
}

func newClimber(p *paths) *climber {
	classes := len(p.Tallies())
	return &climber{paths: p, accounts: map[string]*account{}, instances: make([][]field, classes), statics: make([][]field, classes)}
}

// ownerOf returns the account for an object, which is given by its vertex and its address.
func (c *climber) ownerOf(v heap.Vertex, a target.Address) *account {
	c.fresh, c.passed = c.fresh[:0], c.passed[:0]
	top, owner := c.climb(v, a)
	for _, from := range c.fresh {
		c.recent[int(from)%len(c.recent)] = summit{from, top, owner}
	}
	for _, shortcut := range c.passed {
		shortcut.Store(int32(top) + 1)
	}
	return owner
}

func (c *climber) climb(v heap.Vertex, a target.Address) (top heap.Vertex, owner *account) {
	const mostFresh = 8
	for steps := c.Order(); steps > 0 && c.err == nil; steps-- {
		parent := c.Parent(v)
		if known := &c.recent[int(parent)%len(c.recent)]; known.from == parent && known.owner != nil {
			return known.top, known.owner
		}
		if !c.IsObject(parent) {
			return v, c.account(c.rootName(c.GroupOf(parent)))
		}
		holder := c.ObjectOf(parent)
		owner, isContainer := c.ownerIn(holder, a)
		if owner != nil {
			return v, owner
		}
		if v, a = parent, holder.Address; isContainer && len(c.fresh) < mostFresh {
			c.fresh = append(c.fresh, v)
		}
		if shortcut := c.shortcutAt(v); shortcut != nil {
			if end := shortcut.Load(); end != 0 {
				v = heap.Vertex(end - 1)
				a = c.ObjectOf(v).Address
			} else {
				c.passed = append(c.passed, shortcut)
			}
		}
	}
	c.err = cmp.Or(c.err, target.Errorf(target.ErrCorrupt, "no root leads to the object at %v", a))
	return v, new(account)
}

// ownerIn returns the account of the field by which a holder refers to an address, or nil to go on. A container has no such fields.
func (c *climber) ownerIn(holder heap.Object, to target.Address) (owner *account, isContainer bool) {
	fields := c.fieldsOf(holder.Class, false)
	if len(fields) == 0 && holder.Mirrors() == 0 {
		return nil, true
	}
	if owner = c.referring(holder, fields, to); owner != nil {
		return owner, false
	}
	if mirrored := c.ClassAt(holder.Mirrors()); mirrored != nil {
		return c.referring(holder, c.fieldsOf(mirrored, true), to), false
	}
	if holder.Class.Name == heap.ChunkClass {
		return c.account("(local variables of virtual threads)"), false
	}
	return nil, false
}

func (c *climber) referring(holder heap.Object, fields []field, to target.Address) *account {
	data := holder.Bytes()
	for _, f := range fields {
		if f.offset+c.Format.Oops.Size <= holder.Size && c.Reference(data[f.offset:]) == to {
			return f.owner
		}
	}
	return nil
}

func (c *climber) fieldsOf(class *heap.Class, static bool) []field {
	known, list := &c.instances[class.Number()], (*heap.Class).InstanceFields
	if static {
		known, list = &c.statics[class.Number()], (*heap.Class).Fields
	}
	if *known == nil {
		all, err := list(class)
		*known, c.err = []field{}, cmp.Or(c.err, err)
		for _, f := range all {
			if f.Type.Basic() == heap.Reference && f.Flat == nil && f.IsStatic() == static && (static || !c.containers.has(f.DeclaredIn)) {
				*known = append(*known, field{f.Offset, c.account(f.DeclaredIn.Name + "." + f.Name)})
			}
		}
	}
	return *known
}

func (c *climber) account(name string) *account {
	if c.accounts[name] == nil {
		c.accounts[name] = new(account)
	}
	return c.accounts[name]
}

// rootName leaves out a root's thread: a pool's threads are one owner, and their names are values.
func (p *paths) rootName(group *heap.Group) string {
	if group.Method != 0 {
		if method, err := p.MethodName(group.Method); err == nil {
			return "(local variables of " + method + ")"
		}
	}
	if group.Kind == heap.RootStack || group.Kind == heap.RootFrame {
		return "(local variables)"
	}
	// A loader's data has neither.
	return "(" + cmp.Or(group.About, string(group.Kind), "constants of loaded classes") + ")"
}
