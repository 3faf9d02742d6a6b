package jsa

import (
	"context"
	"iter"
	"sync"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Address is an address in the JVM's process.
type Address uint64

func (a Address) String() string { return target.Address(a).String() }

// Size is a length or an offset, in bytes.
type Size uint64

// View is what a function sees of the JVM. Once that function has returned, or the view's [Session] is closed,
// reading through the view, its classes or its objects fails with [ErrClosed]. It is safe for concurrent use.
type View struct {
	inner *attach.View
	// held is set in Hold, and index in Capture and in a Session.
	held  *hold
	index *heap.Index
	ctx   context.Context

	use   sync.Mutex
	ended bool
}

func reading[T any](v *View, f func() (T, error)) (none T, _ error) {
	if v == nil {
		return none, ErrNull
	}
	v.use.Lock()
	defer v.use.Unlock()
	if v.ended {
		return none, ErrClosed
	}
	return guarded(f)
}

// Flag returns the value that a -XX flag had when the JVM was opened, as the command line would give it.
func (v *View) Flag(name string) (value string, exists bool) {
	if v.inner.VM == nil {
		return "", false
	}
	flag, exists := v.inner.VM.Flag(name)
	return flag.Value, exists
}

// tables is empty for a heap dump.
func (v *View) tables() *vmstructs.Tables {
	if v.inner.VM == nil {
		return &vmstructs.Tables{}
	}
	return v.inner.VM.Tables
}

// Member is an entry of HotSpot's table of its own C++ members, gHotSpotVMStructs.
type Member struct {
	// Type is the C++ type, where HotSpot records it, and Width its size.
	Type  string
	Width Size
	// Address is set for a static member, and Offset for any other.
	Address Address
	Offset  Size
}

// Member looks up "Type::member", in base classes too. Entries differ between releases.
func (v *View) Member(name string) (m Member, exists bool) {
	tables := v.tables()
	field, static := tables.Field(name), tables.Static(name)
	m = Member{Type: tables.TypeOf(name), Width: Size(max(field.Width, static.Width)), Address: Address(static.Address), Offset: Size(field.Offset)}
	return m, field.Exists() || static.Exists()
}

// SizeOf looks up the size of one of HotSpot's C++ types.
func (v *View) SizeOf(typeName string) (size Size, exists bool) {
	size = Size(v.tables().SizeOf(typeName))
	return size, size != 0
}

// Constant looks up one of HotSpot's integer constants.
func (v *View) Constant(name string) (value int64, exists bool) {
	c := v.tables().Constant(name)
	return c.Value, c.Exists()
}

// Read fills all of p from the JVM's memory, or fails. A capture holds little outside the Java heap.
func (v *View) Read(p []byte, at Address) error {
	if v.inner.VM == nil {
		return target.Errorf(ErrUnsupported, "a heap dump does not have the bytes of the JVM's memory")
	}
	_, err := reading(v, func() (int, error) { return len(p), v.inner.VM.Target.Read(p, target.Address(at)) })
	return err
}

// Classes lists the loaded classes, arrays included.
func (v *View) Classes() ([]Class, error) { return v.classes(v.inner.Heap.Classes) }

// FindClasses returns the loaded classes of a name, one for each loader that defines it.
// The name may be typed as for the jsa command: java.util.HashMap.Node, int[], HashMap.
func (v *View) FindClasses(name string) ([]Class, error) {
	parsed, err := classname.Parse(name)
	if err != nil {
		return nil, err
	}
	return v.classes(func() ([]*heap.Class, error) { return parsed.Lookup(v.inner.Heap, "") })
}

func (v *View) classes(list func() ([]*heap.Class, error)) (classes []Class, _ error) {
	found, err := reading(v, list)
	for _, c := range found {
		classes = append(classes, Class{v, c})
	}
	return classes, err
}

// Eval returns the object that an expression names, as in com.acme.Config.INSTANCE.pools["main"].workers[3].
// It may start with an address or with thread "NAME". A class alone stands for its Class object.
func (v *View) Eval(expression string) Object {
	parsed, err := expr.Parse(expression)
	if err != nil {
		return Object{err: err}
	}
	return v.object(func() (heap.Object, error) {
		parsed.Proved = v.index != nil && v.index.Has(parsed.Address)
		return parsed.EvalObject(v.inner.Heap, "")
	})
}

// Tally is the objects of one class.
type Tally struct {
	Class     Class
	Instances int64
	Bytes     Size
}

// Histogram counts objects by class, in no particular order. In [Hold] it walks the whole heap,
// garbage included, which ZGC and Shenandoah do not allow. In [Capture] and in a [Session] it counts the reachable objects.
// A walk that cannot end within the pause limit fails at once, with [ErrTimeLimit].
func (v *View) Histogram() (tallies []Tally, _ error) {
	census, err := v.census(heap.CensusOptions{})
	for _, t := range census.Classes {
		tallies = append(tallies, Tally{Class{v, t.Class}, t.Instances, Size(t.Bytes)})
	}
	return tallies, err
}

// Objects walks the same objects as Histogram, and yields those of the given classes, or all if none
// is given, in order of address. An interface or abstract class stands for its subtypes; for those of
// another class, add [Class.Subtypes]. It takes 24 bytes for each object.
func (v *View) Objects(classes ...Class) (iter.Seq[Object], error) {
	wanted := map[*heap.Class]bool{}
	for _, c := range classes {
		wanted[c.inner] = true
		if c.inner == nil || !c.inner.IsAbstract() {
			continue
		}
		subtypes, err := c.Subtypes()
		if err != nil {
			return func(func(Object) bool) {}, err
		}
		for _, subtype := range subtypes {
			wanted[subtype.inner] = true
		}
	}
	census, err := v.census(heap.CensusOptions{List: func(c *heap.Class) bool { return len(wanted) == 0 && !c.NotLoaded || wanted[c] }})
	return func(yield func(Object) bool) {
		for _, found := range census.Listed {
			if !yield(v.at(found.Address)) {
				return
			}
		}
	}, err
}

func (v *View) census(options heap.CensusOptions) (heap.Census, error) {
	return reading(v, func() (heap.Census, error) {
		switch {
		case v.index != nil:
			live, err := v.index.Index(v.ctx, heap.Live)
			if err != nil {
				return heap.Census{}, err
			}
			return live.Census(v.ctx, options)
		case v.inner.VM == nil:
			return v.inner.Census(options)
		case v.held == nil:
			return heap.Census{}, target.Errorf(ErrUnsupported, "the heap of a running JVM cannot be walked: use Hold or Capture")
		}
		if v.held.refusal = v.held.jvm.CheckTimeForHeap(); v.held.refusal != nil {
			return heap.Census{}, v.held.refusal
		}
		return v.inner.Census(options)
	})
}
