package heaptest

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// EachRandom runs a subtest on the Random heap of each seed below n, until one fails. -run 'TestName/seed=7$' repeats one.
func EachRandom(t *testing.T, n uint64, test func(*testing.T, *Builder)) {
	for seed := range n {
		if !t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { test(t, Random(seed)) }) {
			return
		}
	}
}

// RandomNode is the class of which a Random heap has most objects. Several loaders may define it.
const RandomNode = "app.Node"

// Random builds a heap of one or two hundred objects that has some of everything: cycles, shared objects, garbage,
// loaders, collections, equal values, and references and roots of each kind. The seed picks the mode too.
func Random(seed uint64) *Builder {
	r := &randomHeap{Builder: New(modes[seed%uint64(len(modes))]), Rand: rand.New(rand.NewPCG(seed, 0))}
	r.nodes = []*heap.Class{r.Class(RandomNode, "left", "weight:S", "right")}
	r.nodes = append(r.nodes, r.Class("app.Branch", "extends "+RandomNode, "id:J", "left"))
	statics := []*heap.Class{r.Class("app.Main", "static count:I", "static A", "static B")}
	for i := range r.IntN(3) {
		l := r.Loader(fmt.Sprint("plugin", i))
		r.nodes = append(r.nodes, l.Class(RandomNode, "left", "right", "static A", "static B"))
		statics, r.made = append(statics, r.nodes[len(r.nodes)-1]), append(r.made, l.Object)
	}
	// Only its object leads to the data of a loader that has no class.
	loaders := r.loaders
	r.made = append(r.made, r.Loader("empty").Object)
	for range 20 + r.IntN(60) {
		if r.made = append(r.made, r.object()); r.IntN(20) == 0 {
			r.Gap(1 + r.IntN(100))
		}
	}
	for _, a := range r.made {
		if r.At(a).Class.Has("right") && r.IntN(3) == 0 {
			r.Set(a, "right", r.pick())
		}
	}
	for _, c := range statics {
		r.Set(Mirror(c), "A", r.pick())
		r.Set(Mirror(c), "B", r.pick())
	}
	for _, l := range loaders {
		l.Constant(r.pick())
	}
	r.Static("app.References.ALL", r.Array(r.reference(), r.reference(), r.New(Soft, r.pick()), r.New(Final, r.pick(), r.queued())))
	for _, kind := range []heap.RootKind{heap.RootJNIGlobal, heap.RootVM, heap.RootCode, heap.RootWeak} {
		r.Root(kind, r.pick())
	}
	for i := range 1 + r.IntN(2) {
		t := r.Thread(fmt.Sprint("worker-", i))
		r.Set(t.Object, "target", r.pick())
		t.Root(heap.RootJNILocal, r.pick())
		// No object is smaller than two words unless headers are compact, so the last is nearly always inside one.
		t.Frame("app.Main.run", r.pick(), r.pick(), 42, r.pick().Add(wordSize))
	}
	return r.Builder
}

type randomHeap struct {
	*Builder
	*rand.Rand
	nodes []*heap.Class
	made  []target.Address
}

func (r *randomHeap) pick() target.Address { return r.made[r.IntN(len(r.made))] }

// near mostly returns a recent object, which makes the paths long.
func (r *randomHeap) near() target.Address {
	switch n := len(r.made); {
	case n == 0 || r.IntN(4) == 0:
		return 0
	case r.IntN(6) == 0:
		return r.pick()
	default:
		return r.made[n-1-r.IntN(min(n, 4))]
	}
}

func (r *randomHeap) some(n int) (objects []target.Address) {
	for range n {
		objects = append(objects, r.near())
	}
	return objects
}

func (r *randomHeap) queued() target.Address {
	if r.IntN(2) == 0 {
		return 0
	}
	return r.New(objectClass)
}

func (r *randomHeap) reference() target.Address {
	return r.New([]string{Soft, Weak, Phantom, Final}[r.IntN(4)], r.near(), r.queued())
}

func (r *randomHeap) object() target.Address {
	switch n := r.IntN(4); r.IntN(16) {
	case 0, 1:
		return r.String([]string{"", "same", "also the same", "zwölf €"}[n])
	case 2:
		return r.Integer(int32(n - 1))
	case 3:
		return r.Primitives([]heap.BasicType{heap.Int, heap.Float}[r.IntN(2)], make([]int64, n*n*n)...)
	case 4:
		return r.Array(r.some(n)...)
	case 5:
		return r.ArrayList(n+r.IntN(10), r.some(n)...)
	case 6:
		return r.HashMap(1<<r.IntN(6), r.some(2*n)...)
	case 7:
		return r.LinkedList(r.some(n)...)
	case 8, 9:
		return r.reference()
	}
	c := r.nodes[r.IntN(len(r.nodes))]
	return r.Instance(c, r.some(len(c.Members.(*members).references))...)
}
