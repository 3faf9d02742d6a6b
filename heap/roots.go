package heap

import "github.com/jsa-tools/jsa/target"

// RootKind says what holds a root.
type RootKind string

// The kinds of roots.
const (
	RootJNIGlobal RootKind = "JNI global"
	RootJNILocal  RootKind = "JNI local"
	RootVM        RootKind = "JVM internal"
	RootThread    RootKind = "thread"
	// RootStack is the slots of a thread's Java frames that may hold references. Of a thread that
	// runs Java code, it is also every word of its top two frames and of its registers.
	RootStack RootKind = "stack (conservative)"
	// RootFrame is like RootStack, from a source that knows exactly.
	RootFrame RootKind = "stack"
	// RootCode is the constants of the compiled methods whose addresses are on a stack.
	RootCode RootKind = "compiled code (conservative)"
	// RootStatic is the classes that are never unloaded, and so their static fields. RootFinalizer is the garbage
	// that is kept for its finalize method. Only a Holding has these two.
	RootStatic    RootKind = "static"
	RootFinalizer RootKind = "finalizer"
	// RootWeak keeps nothing alive: weak JNI references, the string table and the like.
	RootWeak RootKind = "weak"
)

// Conservative reports whether roots of this kind may name objects that the JVM would collect.
func (k RootKind) Conservative() bool { return k == RootStack || k == RootCode }

// RootSet is references from outside the heap, undecoded.
type RootSet struct {
	Kind RootKind
	// Name is the JVM's own name for the set, if it has one.
	Name string
	// Thread identifies the thread that holds the set, if one does.
	Thread target.Address
	// Method identifies the method whose frames hold the set, if that is known.
	Method target.Address
	// Exact is set when each word is null or a reference. Otherwise a word may be anything.
	Exact bool
	// Raw is set for words straight from a stack, each half of which may be a compressed reference.
	Raw bool
	// Fleeting is set for the raw words of a running thread, which will be others at the next stop.
	Fleeting bool
	// Remounting is set for the raw words of a thread that is moving a virtual thread's frames. Any word of the
	// stack chunks that they name, or whose continuations they name, may then be a reference.
	Remounting bool
	Words      []uint64
}

// LoaderRoots is a set of classes that are unloaded together, and the objects that live as long
// as they do: the loader, the mirrors, and what their constant pools have resolved.
type LoaderRoots struct {
	// Address is what Class.LoaderData names.
	Address target.Address
	// Permanent is set for the boot loader, and for all where classes are never unloaded.
	Permanent bool
	// References holds full-width references, undecoded.
	References []uint64
}

// LoaderData is a LoaderRoots as an index sees it. It is no object, but it holds some.
type LoaderData struct {
	// Address is what Class.LoaderData names.
	Address target.Address
	// Permanent makes it a root. Any other lives while an EdgeLoaderData leads to it.
	Permanent bool
	// Holds is the loader, the mirrors, and what the constant pools have resolved, as far as the index has them.
	Holds []target.Address
}

// Loaders lists the data of all loaders, dead ones too.
func (ix *Index) Loaders() []LoaderData {
	loaders := make([]LoaderData, len(ix.contents.Loaders))
	for i, loader := range ix.contents.Loaders {
		loaders[i] = LoaderData{Address: loader.Address, Permanent: loader.Permanent}
		for _, word := range loader.References {
			if a := ix.follow(word); ix.Has(a) {
				loaders[i].Holds = append(loaders[i].Holds, a)
			}
		}
	}
	return loaders
}

// Root is a reference from outside the heap to an object of an index.
type Root struct {
	Address target.Address
	// Kind, Name, Thread and Method are those of its RootSet.
	Kind           RootKind
	Name           string
	Thread, Method target.Address
}

// Roots lists the roots, apart from the permanent Loaders. A conservative guess is among them if an
// object of the index starts where it points. Those of the kind RootWeak keep nothing alive.
func (ix *Index) Roots() (roots []Root) {
	var found []target.Address
	// listedBy keeps an object from being listed twice for one set.
	listedBy := map[target.Address]int{}
	for i := range ix.contents.Roots {
		set := &ix.contents.Roots[i]
		for _, word := range set.Words {
			if set.Exact {
				found = append(found[:0], ix.follow(word))
			} else {
				found = ix.contents.Guesser.Guess(word, set, found[:0])
			}
			for _, a := range found {
				if ix.Has(a) && listedBy[a] != i+1 {
					listedBy[a] = i + 1
					roots = append(roots, Root{a, set.Kind, set.Name, set.Thread, set.Method})
				}
			}
		}
	}
	return roots
}
