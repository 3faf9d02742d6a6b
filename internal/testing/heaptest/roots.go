package heaptest

import (
	"maps"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Static sets a field such as "app.Main.CACHE", and returns the value. If the class is not defined yet, it gets that one field.
func (b *Builder) Static(field string, to target.Address) target.Address {
	dot := strings.LastIndexByte(field, '.')
	class, name := field[:dot], field[dot+1:]
	if b.loaded(class) == nil {
		b.Class(class, "static "+name)
	}
	b.Set(Mirror(b.Named(class)), name, to)
	return to
}

// Root adds a set of roots that belongs to no thread. The words of a conservative one may be anything.
func (b *Builder) Root(kind heap.RootKind, words ...target.Address) {
	b.addRoots(heap.RootSet{Kind: kind}, words)
}

func (b *Builder) addRoots(set heap.RootSet, words []target.Address) {
	set.Exact = !set.Kind.Conservative()
	for _, a := range words {
		set.Words = append(set.Words, uint64(a))
	}
	b.roots = append(b.roots, set)
}

// Thread is a running thread.
type Thread struct {
	// Object is the java.lang.Thread, whose fields are name, target, contextClassLoader and tid.
	Object target.Address

	b  *Builder
	id target.Address
}

// Thread starts a thread.
func (b *Builder) Thread(name string) Thread {
	t := Thread{b.New(heap.ThreadClass, b.String(name)), b, threadBase.Add(target.Size(len(b.roots)))}
	t.Root(heap.RootThread, t.Object)
	b.threads = append(b.threads, b.handle(t.Object))
	return t
}

// Root adds a set of roots that belongs to the thread.
func (t Thread) Root(kind heap.RootKind, words ...target.Address) {
	t.b.addRoots(heap.RootSet{Kind: kind, Thread: t.id}, words)
}

// Frame adds the words of a frame of a method such as "app.Main.run", outside those that the thread has.
func (t Thread) Frame(method string, words ...target.Address) {
	t.b.addRoots(heap.RootSet{Kind: heap.RootStack, Thread: t.id, Method: methodBase.Add(target.Size(len(t.b.methods)))}, words)
	t.b.methods = append(t.b.methods, method)
}

// Registers adds the words of a thread that runs. Each key seems to be the old copy of its value.
func (t Thread) Registers(moves map[target.Address]target.Address) {
	t.b.moves = moves
	t.b.addRoots(heap.RootSet{Kind: heap.RootStack, Thread: t.id, Fleeting: true}, slices.Sorted(maps.Keys(moves)))
}
