package expr

import (
	"errors"
	"fmt"
	"math"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/target"
)

// These bound the walk to an element of a linked list: for the pause, and where there is none for the memory that it takes.
const maxListWalk, maxListWalkInCopy = 1 << 20, 1 << 23

// ErrNoField is the heap.ErrNoSuch of a step that names a field which its object does not have.
var ErrNoField = target.Errorf(heap.ErrNoSuch, "no such field")

// Result is what an expression names: a class, a primitive, an object or null.
type Result struct {
	// Class is set for a bare class name. Object is then its mirror, which holds the static fields.
	Class *heap.Class
	// Declared is the type of the field or element that the last step read.
	Declared heap.Descriptor
	// Primitive has the Type 0 for anything else.
	Primitive heap.Value
	Object    heap.Object
}

// Eval evaluates e in a stopped JVM; loader, unless "", picks among classes of one name.
// What does not exist is a heap.ErrNoSuch that names the step.
func (e Expr) Eval(h *heap.Heap, loader string) (Result, error) {
	at, used, err := e.root(h, loader)
	if err == nil && e.Frame != nil {
		at, used, err = e.local(h, at.Object)
	}
	if err != nil {
		return Result{}, err
	}
	return e.follow(h, at, used)
}

// Follow takes steps from where an evaluation has ended.
func (r Result) Follow(h *heap.Heap, steps []Step) (Result, error) {
	return Expr{Address: r.Object.Address, HasAddress: true, Steps: steps}.follow(h, r, 0)
}

// follow takes the steps that are not yet used.
func (e Expr) follow(h *heap.Heap, at Result, used int) (Result, error) {
	p := place{Result: at, heap: h}
	for i := used; i < len(e.Steps); i++ {
		if err := p.take(e.Steps[i]); err != nil {
			e.Steps = e.Steps[:i+1]
			return Result{}, fmt.Errorf("%v: %w", e, err)
		}
	}
	if p.scope != nil {
		return Result{}, noSuch("%v: a field must follow .super", e)
	}
	return p.Result, nil
}

// EvalObject is Eval for callers that need an object.
func (e Expr) EvalObject(h *heap.Heap, loader string) (heap.Object, error) {
	result, err := e.Eval(h, loader)
	if err == nil && result.Object.IsNull() {
		err = noSuch("%v is %s, not an object", e, result.describe())
	}
	return result.Object, err
}

func (r Result) describe() string {
	if r.Primitive.Type != 0 {
		return "a primitive " + r.Primitive.Type.String()
	}
	return "null"
}

func noSuch(format string, args ...any) error {
	return target.Errorf(heap.ErrNoSuch, format, args...)
}

// place is how far an evaluation has come.
type place struct {
	Result
	heap *heap.Heap
	// scope is where the search for the next field starts, after .super.
	scope *heap.Class
}

func (p *place) take(step Step) error {
	switch {
	case p.Object.IsNull():
		return noSuch("the value before %v is %s", step, p.describe())
	case step.Field == "":
		return p.index(step)
	case step.Field == "class" && p.Class != nil:
		p.Class = nil
		return nil
	}
	owner := p.Object.Class
	if p.scope != nil {
		owner = p.scope
	} else if p.Class != nil {
		owner = p.Class
	}
	if step.Field == "super" {
		if p.scope = owner.Super; p.scope == nil {
			return noSuch("%s has no superclass", owner.Name)
		}
		return nil
	}
	f, err := p.field(owner, step.Field)
	if err != nil {
		return err
	}
	if f.Flat != nil {
		return p.enter(f.Type, p.Object.Follow(f))
	}
	v, err := p.Object.Get(f)
	if err != nil {
		return err
	}
	return p.moveTo(f.Type, v)
}

func (p *place) field(owner *heap.Class, name string) (heap.Field, error) {
	if owner.IsArray() {
		return heap.Field{}, target.Errorf(ErrNoField, "an array has no fields; this %s has %d elements, which [index] picks", owner.SourceName(), p.Object.Length)
	}
	f, err := owner.Field(name)
	switch {
	case errors.Is(err, heap.ErrNoSuch):
		return f, target.Errorf(ErrNoField, "%w", noField(owner, name, p.Class != nil))
	case err == nil && p.Class != nil && !f.IsStatic():
		return f, noSuch("%s is not static: %w", name, remedy.FindInstance)
	}
	return f, err
}

func (p *place) index(step Step) error {
	o, i := p.Object, step.Index
	if p.Class != nil {
		return noSuch("%s is a class; name one of its static fields", p.Class.SourceName())
	}
	if collections.IsMap(o.Class) {
		if c, err := collections.NewReader(p.heap, p.maxLinks()).Read(o, 0, 0); err != nil {
			return err
		} else if c != nil {
			return p.lookUp(step)
		}
	}
	if !step.isIndex() {
		return noSuch("%s is not a known map, and an index is a number from 0 to %d; %w", o.Class.SourceName(), math.MaxInt32, remedy.RawFields)
	}
	if o.IsFlatArray() {
		return p.enter(heap.Descriptor(o.Class.Name[1:]), o.FlatElement(i))
	}
	if o.Class.IsArray() {
		values, err := o.Elements(i, 1)
		if err != nil {
			return err
		}
		if len(values) == 0 {
			return noSuch("the %s has only %d elements", o.Class.SourceName(), o.Length)
		}
		return p.moveTo(heap.Descriptor(o.Class.Name[1:]), values[0])
	}
	links := p.maxLinks()
	list, err := collections.NewReader(p.heap, links).Read(o, i, 1)
	switch {
	case err != nil:
		return err
	case list == nil:
		return noSuch("%s is not an array or a known list, set, queue or map; %w", o.Class.Name, remedy.RawFields)
	case list.Doubt != "":
		return list.Unsettled(o)
	case list.Exhausted:
		return target.Errorf(target.ErrTimeLimit, "an index cannot follow more than %d links", links)
	case len(list.Entries) == 0:
		return noSuch("the %s has only %d elements", o.Class.Name, list.Length)
	}
	return p.enter("Ljava/lang/Object;", p.heap.At(list.Entries[0].Value))
}

func (p *place) maxLinks() int {
	if p.heap.IsCopy() {
		return maxListWalkInCopy
	}
	return maxListWalk
}

func (p *place) enter(declared heap.Descriptor, o heap.Object) error {
	p.Result, p.scope = Result{Declared: declared, Object: o}, nil
	return o.Err()
}

func (p *place) moveTo(declared heap.Descriptor, v heap.Value) error {
	err := p.enter(declared, p.heap.At(v.Address()))
	if v.Type != heap.Reference {
		p.Primitive = v
	}
	return err
}
