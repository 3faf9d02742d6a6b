// Package whatis says what lies at an address.
package whatis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/jvm/regions"
	"github.com/jsa-tools/jsa/target"
)

// Kind is the sort of thing that holds an address.
type Kind string

// The kinds. Heap is the Java heap outside any object, and Mapped any memory of which no more is known.
const (
	Object      Kind = "object"
	Heap        Kind = "heap"
	Class       Kind = "class"
	Method      Kind = "method"
	Compiled    Kind = "compiled"
	Interpreter Kind = "interpreter"
	Stub        Kind = "stub"
	Stack       Kind = "stack"
	Library     Kind = "library"
	Mapped      Kind = "mapping"
)

// Place is the result of `jsa whatis`. The address lies Offset bytes into the thing that begins at Start.
type Place struct {
	Address target.Address `json:"address"`
	Kind    Kind           `json:"kind"`
	Start   target.Address `json:"start"`
	Offset  target.Size    `json:"offset"`
	Class   string         `json:"class,omitzero"`
	// Mirrors is the class that a java.lang.Class object stands for.
	Mirrors string `json:"mirrors,omitzero"`
	Field   string `json:"field,omitzero"`
	Index   *int   `json:"index,omitzero"`
	// Method is a name and a descriptor.
	Method string `json:"method,omitzero"`
	BCI    *int   `json:"bci,omitzero"`
	// Name is that of a stub, a piece of the interpreter or a thread.
	Name   string `json:"name,omitzero"`
	TID    int    `json:"tid,omitzero"`
	Symbol string `json:"symbol,omitzero"`
	// Part is what a mapping is for there, and Size the bytes of a malloc chunk.
	Part    regions.Kind `json:"part,omitzero"`
	Size    target.Size  `json:"size,omitzero"`
	Mapping Mapping      `json:"mapping,omitzero"`
}

// Mapping is what the kernel knows of the address.
type Mapping struct {
	Start       target.Address `json:"start"`
	End         target.Address `json:"end"`
	Permissions string         `json:"permissions"`
	Path        string         `json:"path,omitzero"`
}

// Take finds what lies at an address. It stops the JVM unless that is a library.
func Take(ctx context.Context, jvm *attach.Session, a target.Address) (Place, error) {
	need := attach.Metadata
	place, err := attach.Peek(jvm, func(v *attach.View) (Place, error) {
		mappings, err := v.VM.Target.Mappings()
		if err != nil {
			return Place{}, err
		}
		i, mapped := slices.BinarySearchFunc(mappings, a, target.Mapping.Compare)
		// ZGC has several addresses for one place, and a file may hold only one of them.
		inHeap := v.GC.Holds(a)
		if inHeap {
			need = attach.Objects
		}
		switch {
		case mapped:
			return inMapping(v, mappings, i, a), nil
		case inHeap:
			return Place{Address: a}, nil
		}
		return Place{}, unmapped(a)
	})
	if err == nil && place.Kind != Library {
		place, err = attach.Hold(ctx, jvm, need, func(v *attach.View) (Place, error) {
			refined, err := place.Refine(v)
			if err != nil || refined.Kind != Mapped || refined.Name != "" {
				return refined, err
			}
			return refined.inRegion(ctx, jvm, v)
		})
	}
	if err == nil && place.Kind == Heap && place.Mapping == (Mapping{}) {
		err = unmapped(a)
	}
	place.Offset = place.Address.Sub(place.Start)
	return place, err
}

func unmapped(a target.Address) error {
	return target.Errorf(heap.ErrNoSuch, "nothing is mapped at %v", a)
}

// Refine asks a stopped JVM what it keeps at the address.
func (p Place) Refine(v *attach.View) (Place, error) {
	if v.GC.Holds(p.Address) {
		return p.inHeap(v)
	}
	code, err := v.VM.CodeCache()
	if err != nil {
		return p, err
	}
	if code.Contains(p.Address) {
		return p.inCode(code)
	}
	threads, err := v.VM.Threads()
	if err != nil {
		return p, err
	}
	if i := slices.IndexFunc(threads, func(t hotspot.Thread) bool { return t.Stack.Contains(p.Address) }); i >= 0 {
		p.Kind, p.Start, p.TID = Stack, threads[i].Stack.Start, threads[i].ID
		if !v.Collecting {
			// A thread that is just starting has no name yet.
			p.Name, _ = v.Heap.InHandle(threads[i].Object).ThreadName()
		}
		return p, nil
	}
	class, method, err := v.VM.MetadataAt(p.Address)
	switch {
	case class != nil:
		p.Kind, p.Start, p.Class = Class, class.Address, class.Name
	case method != nil:
		p.Kind, p.Start, p.Class, p.Method = Method, method.Address, method.Class.Name, method.Name+method.Signature
		if code := method.Bytecode; code.Contains(p.Address) {
			p.Start, p.BCI = code.Start, new(int(p.Address.Sub(code.Start)))
		}
	}
	return p, err
}

func (p Place) inCode(code *hotspot.CodeCache) (Place, error) {
	blob, err := code.BlobAt(p.Address)
	switch {
	case errors.Is(err, heap.ErrNoSuch):
		p.Name = "free space in the code cache"
		return p, nil
	case err != nil:
		return p, err
	case blob.IsMethod():
		method, err := code.MethodOf(blob)
		if err != nil {
			return p, fmt.Errorf("%v is in the compiled code at %v, whose method cannot be read: %w", p.Address, blob.Address, err)
		}
		p.Kind, p.Start, p.Class, p.Method = Compiled, blob.Address, method.Class.Name, method.Name+method.Signature
	case blob.Name == "Interpreter":
		codelet, err := code.CodeletAt(p.Address)
		p.Kind, p.Start, p.Name = Interpreter, max(blob.Address, codelet.Address), codelet.Name
		return p, err
	default:
		p.Kind, p.Start, p.Name = Stub, blob.Address, blob.Name
	}
	return p, nil
}

func (p Place) inHeap(v *attach.View) (Place, error) {
	o, offset := v.Heap.Containing(p.Address)
	if errors.Is(o.Err(), heap.ErrNoSuch) {
		p.Kind = Heap
		return p, nil
	}
	if o.Err() != nil {
		return p, o.Err()
	}
	p.Kind, p.Start, p.Class = Object, p.Address-target.Address(offset), o.Class.Name
	format := v.VM.Format
	if o.Class.IsArray() {
		if index := int((offset - o.Class.ArrayBase) / format.ElementSize(o.Class)); offset >= o.Class.ArrayBase && index < o.Length {
			p.Index = &index
		}
		return p, nil
	}
	fields, err := o.Class.InstanceFields()
	if err != nil {
		return p, err
	}
	mirrored, err := o.Mirrored()
	if mirrored != nil {
		p.Mirrors = mirrored.Name
	}
	if mirrored != nil && !mirrored.IsArray() {
		var own []heap.Field
		own, err = mirrored.Fields()
		fields = slices.Concat(fields, slices.DeleteFunc(slices.Clone(own), func(f heap.Field) bool { return !f.IsStatic() }))
	}
	for _, f := range fields {
		if offset-f.Offset < format.FieldSize(f) {
			p.Field = f.Name
		}
	}
	return p, err
}
