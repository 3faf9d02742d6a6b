package stack

import (
	"cmp"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/target"
)

const (
	containersClass = "jdk.internal.vm.ThreadContainers"
	rootClass       = containersClass + "$RootContainer$TrackingRootContainer"
	flockClass      = "jdk.internal.misc.ThreadFlock"
	maxListed       = 1 << 26
)

// containers finds virtual threads where the JDK's own dump does. A thread is in the root container,
// in a registered one such as an executor, or in a structured scope that its owner thread leads to.
type containers struct {
	*attach.View
	sets *collections.Reader
	seen map[target.Address]bool
	// useSet is given each set of threads.
	useSet  func(heap.Object) error
	threads []heap.Object
	// inUse is set once the JVM has made a virtual thread, untracked if the root container
	// keeps no set, and scoped if there may be structured scopes.
	inUse, untracked, scoped bool
}

func newContainers(v *attach.View) *containers {
	c := &containers{View: v, sets: collections.NewReader(v.Heap, maxListed), seen: map[target.Address]bool{}}
	c.useSet = c.addSet
	return c
}

// readVirtual returns all virtual threads, in order of id.
func (r *reader) readVirtual(platform []*Thread) (all []*Thread, err error) {
	c := newContainers(r.View)
	mounted := map[target.Address]bool{}
	for _, t := range platform {
		if c.add(r.Heap.At(t.Object)); t.Mounted != nil {
			all, mounted[t.Mounted.Object] = append(all, t.Mounted), true
			c.add(r.Heap.At(t.Mounted.Object))
		}
	}
	if err := r.tolerate("virtual threads may be missing", c.addRegistered()); err != nil {
		return nil, err
	}
	if c.untracked {
		r.Incomplete("the JVM does not track all its virtual threads (jdk.trackAllThreads is off): those that are unmounted and belong to no executor are missing")
	}
	for i := 0; i < len(c.threads); i++ {
		o := c.threads[i]
		if err := r.tolerate("virtual threads may be missing", c.addScopesOf(o)); err != nil {
			return nil, err
		}
		if mounted[o.Address] || !o.Class.Extends(heap.VirtualThreadClass) {
			continue
		}
		t, err := r.unmounted(o)
		if err := r.settle(t, err); err != nil {
			return nil, err
		}
		all = append(all, t)
	}
	slices.SortFunc(all, func(a, b *Thread) int { return cmp.Compare(a.ID, b.ID) })
	return all, nil
}

func (c *containers) add(thread heap.Object) {
	if thread.Address != 0 && !c.seen[thread.Address] {
		c.seen[thread.Address], c.threads = true, append(c.threads, thread)
	}
}

func (c *containers) addRegistered() error {
	// The class is loaded at start-up, and initialized for the first virtual thread.
	if scope := c.Heap.BootStatic(heap.VirtualThreadClass, "VTHREAD_SCOPE"); scope.Address == 0 {
		return scope.Err()
	}
	if loaded, err := c.Heap.BootClass(containersClass); loaded == nil {
		return err
	}
	flock, _ := c.Heap.BootClass(flockClass)
	tracked := c.Heap.BootStatic(rootClass, "VTHREADS")
	c.inUse, c.untracked, c.scoped = true, tracked.IsNull(), flock != nil
	if err := c.useSet(tracked); err != nil {
		return err
	}
	return c.each(c.Heap.BootStatic(containersClass, "CONTAINER_REGISTRY"), func(weak heap.Object) error { return c.addContainer(weak.Ref("referent")) })
}

func (c *containers) addScopesOf(thread heap.Object) error {
	if thread = thread.As(heap.ThreadClass); !thread.Has("headStackableScopes") {
		return nil
	}
	for scope := thread.Ref("headStackableScopes"); !scope.IsNull() && !c.seen[scope.Address]; scope = scope.Ref("previous") {
		if err := c.addContainer(scope); err != nil {
			return err
		}
		c.seen[scope.Address] = true
	}
	return nil
}

func (c *containers) addContainer(container heap.Object) error {
	if container.Has("flock") {
		container = container.Ref("flock")
	}
	for _, name := range []string{"threads", "virtualThreads"} {
		if container.Has(name) {
			return c.useSet(container.Ref(name))
		}
	}
	return container.Err()
}

func (c *containers) addSet(set heap.Object) error {
	return c.each(set, func(thread heap.Object) error {
		c.add(thread)
		return thread.Err()
	})
}

// read gives a set's size and its first n members. A null set is empty.
func (c *containers) read(set heap.Object, n int) (*collections.Collection, error) {
	if set.Address == 0 {
		return &collections.Collection{}, set.Err()
	}
	content, err := c.sets.Read(set, 0, n)
	if err == nil && (content == nil || content.Exhausted) {
		err = target.Errorf(target.ErrCorrupt, "the %s at %v cannot be read as a set", set.Class.Name, set.Address)
	}
	return content, err
}

func (c *containers) each(set heap.Object, visit func(heap.Object) error) error {
	content, err := c.read(set, maxListed)
	if err != nil {
		return err
	}
	for _, entry := range content.Entries {
		if err := visit(c.Heap.At(entry.Value)); err != nil {
			return err
		}
	}
	if content.Doubt != "" {
		return target.Errorf(target.ErrCorrupt, "a set of threads was being changed: %s", content.Doubt)
	}
	return nil
}
