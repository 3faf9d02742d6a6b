package heaptest

import (
	"maps"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Set is some objects, each with its distance from where a search began. It may have the data of loaders too, of which At knows nothing.
type Set map[target.Address]int

// Has reports whether an object is in the set.
func (s Set) Has(a target.Address) bool { return s[a] != 0 }

// Minus returns what is in no other set.
func (s Set) Minus(other Set) Set {
	rest := maps.Clone(s)
	maps.DeleteFunc(rest, func(a target.Address, _ int) bool { return other.Has(a) })
	return rest
}

// In lists the objects of a set, in order of address.
func (b *Builder) In(s Set) (objects []target.Address) {
	for _, o := range b.Objects {
		if s.Has(o.Address) {
			objects = append(objects, o.Address)
		}
	}
	return objects
}

// These repeat the order that the manual gives, and not the tables of heap.
var (
	rootStrengths = map[heap.RootKind]heap.Strength{
		heap.RootThread: heap.ByName, heap.RootJNIGlobal: heap.ByJVM, heap.RootVM: heap.ByJVM,
		heap.RootJNILocal: heap.ByStack, heap.RootStack: heap.ByStack, heap.RootCode: heap.ByStack, heap.RootWeak: heap.ByWeak,
	}
	linkStrengths = map[heap.EdgeKind]heap.Strength{
		heap.EdgeSoft: heap.BySoft, heap.EdgeFinal: heap.ByFinalizer, heap.EdgeWeak: heap.ByWeak, heap.EdgePhantom: heap.ByWeak,
	}
)

// LinksOf returns all that an object or a loader's data keeps alive, apart from the boot loader's classes, which are roots.
func (b *Builder) LinksOf(a target.Address) (links []Link) {
	o := b.At(a)
	if o == nil {
		for _, to := range b.loaders[a.Sub(loaderBase)/wordSize].holds {
			links = append(links, Link{To: to, Via: "<loader data>"})
		}
		return links
	}
	links = slices.Clone(o.Links)
	if m := o.Class.Members.(*members); m.loader.Object != 0 {
		links = append(links, Link{To: m.mirror, Kind: heap.EdgeClass, Via: "<class>"})
	}
	if o.data != nil && o.data.Object != 0 {
		links = append(links, Link{To: o.data.data, Kind: heap.EdgeLoaderData})
	}
	return links
}

// RootsOf lists what the roots of one strength hold.
func (b *Builder) RootsOf(strength heap.Strength) (roots []target.Address) {
	for _, a := range b.loaders[0].holds {
		if isClass := b.At(a).Mirrors != nil; isClass && strength == heap.ByName || !isClass && strength == heap.ByJVM {
			roots = append(roots, a)
		}
	}
	for _, set := range b.roots {
		for _, word := range set.Words {
			if a := target.Address(word); rootStrengths[set.Kind] == strength && b.At(a) != nil {
				roots = append(roots, a)
			}
		}
	}
	return roots
}

// Spread returns what some objects reach, at a distance of 1 themselves, along the links that follow allows. It never enters avoid.
func (b *Builder) Spread(from []target.Address, avoid Set, follow func(Link) bool) Set {
	reached := Set{}
	for distance := 1; len(from) > 0; distance++ {
		var next []target.Address
		for _, a := range from {
			if reached.Has(a) || avoid.Has(a) {
				continue
			}
			reached[a] = distance
			for _, l := range b.LinksOf(a) {
				if follow(l) {
					next = append(next, l.To)
				}
			}
		}
		from = next
	}
	return reached
}

// Strength returns how a link holds what it leads to.
func (l Link) Strength() heap.Strength { return linkStrengths[l.Kind] }

// UpTo allows the links that are at least as strong as the weakest.
func UpTo(weakest heap.Strength) func(Link) bool {
	return func(l Link) bool { return l.Strength() <= weakest }
}

// Held returns what the roots and links of at least a strength keep alive, if the objects in without were gone.
func (b *Builder) Held(weakest heap.Strength, without Set) Set {
	var roots []target.Address
	for strength := range weakest + 1 {
		roots = append(roots, b.RootsOf(strength)...)
	}
	return b.Spread(roots, without, UpTo(weakest))
}

// InScope lists the objects that an index should have.
func (b *Builder) InScope(scope heap.Scope) []target.Address {
	if scope == heap.Live {
		return b.In(b.Held(heap.ByFinalizer, nil))
	}
	from := b.In(b.Held(heap.ByWeak, nil))
	for _, l := range b.loaders {
		from = append(from, l.holds...)
	}
	for _, o := range b.Objects {
		if scope == heap.All {
			from = append(from, o.Address)
		}
	}
	return b.In(b.Spread(from, nil, UpTo(heap.ByWeak)))
}

// Finalizable returns what only the finalizer keeps, if the objects in without were gone.
func (b *Builder) Finalizable(without Set) Set {
	var referents []target.Address
	for _, a := range b.In(b.Held(heap.BySoft, nil)) {
		for _, l := range b.At(a).Links {
			if l.Kind == heap.EdgeFinal {
				referents = append(referents, l.To)
			}
		}
	}
	avoid := b.Held(heap.BySoft, nil)
	maps.Copy(avoid, without)
	return b.Spread(referents, avoid, func(l Link) bool { return l.Kind == heap.EdgeFinal || l.Strength() == heap.ByName })
}

// Retained maps each object that is held more than softly to what its removal would free, itself included.
// A stack saves nothing that a static field, a thread or the JVM holds, and the finalizer nothing that anything else does.
func (b *Builder) Retained() map[target.Address][]target.Address {
	retained := map[target.Address][]target.Address{}
	for _, held := range []func(without Set) Set{
		func(without Set) Set { return b.Held(heap.ByJVM, without) },
		func(without Set) Set { return b.Held(heap.ByStack, without) },
		b.Finalizable,
	} {
		all := held(nil)
		for _, a := range b.In(all) {
			if retained[a] == nil {
				retained[a] = b.In(all.Minus(held(Set{a: 1})))
			}
		}
	}
	return retained
}
