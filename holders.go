package jsa

import (
	"context"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/target"
)

var errForeign = target.Errorf(ErrNoSuch, "the object or class is not of this session")

// askAbout is askIndex for a question about one object.
func askAbout[T any](ctx context.Context, s *Session, o Object, question func(context.Context, *heap.Index, holders.Query) (T, error)) (T, error) {
	return askIndex(ctx, s, func(ctx context.Context, ix *heap.Index) (none T, _ error) {
		switch {
		case o.err != nil:
			return none, o.err
		case o.IsNull():
			return none, ErrNull
		case o.view != s.view:
			return none, errForeign
		}
		if _, err := o.inner.Standalone(); err != nil {
			return none, err
		}
		return question(ctx, ix, holders.Query{Object: &expr.Expr{Address: o.inner.Address, HasAddress: true}})
	})
}

// Retained returns the bytes that an object alone keeps alive, its own included. Soft, weak and phantom references
// do not retain, so it is 0 for an object that nothing else reaches.
func (s *Session) Retained(ctx context.Context, o Object) (Size, error) {
	return askAbout(ctx, s, o, func(ctx context.Context, ix *heap.Index, q holders.Query) (Size, error) {
		d, err := ix.Dominators(ctx, nil)
		if err != nil {
			return 0, err
		}
		if v := d.VertexAt(q.Object.Address); d.InTree(v) {
			return Size(d.Retained(v)), nil
		}
		return 0, nil
	})
}

// Holder is an object and what it alone keeps alive, or the sum of many small ones of one class.
type Holder struct {
	// Object is the biggest of the Count objects.
	Object   Object
	Count    int64
	Retained Size
	// Path leads to Object, as in com.acme.Cache.ENTRIES["key"] or thread "main" in Main.run().
	Path string
	// Conservative is set if the holder was found through a word of a stack, which may be stale.
	Conservative bool
}

// Holders lists what keeps the most memory alive, the biggest first, as `jsa retained` does. Class loaders
// and the insides of collections are looked through. It keeps the top ones, or all if top is 0.
func (s *Session) Holders(ctx context.Context, top int) ([]Holder, error) {
	return s.holdersIn(askIndex(ctx, s, func(ctx context.Context, ix *heap.Index) (holders.Tree, error) {
		return holders.TreeOf(ctx, ix, holders.Query{}, holders.Limits{Depth: 1, Width: max(top, 0)})
	}))
}

// HoldersUnder is Holders among what one object retains. It fails with [ErrNoSuch] if that is not strongly reachable.
func (s *Session) HoldersUnder(ctx context.Context, o Object, top int) ([]Holder, error) {
	return s.holdersIn(askAbout(ctx, s, o, func(ctx context.Context, ix *heap.Index, q holders.Query) (holders.Tree, error) {
		return holders.TreeOf(ctx, ix, q, holders.Limits{Depth: 1, Width: max(top, 0)})
	}))
}

func (s *Session) holdersIn(tree holders.Tree, err error) (all []Holder, _ error) {
	for _, h := range tree.Holders {
		all = append(all, Holder{s.view.at(h.Address), h.Count, Size(h.Retained), h.Path.String(), h.Conservative})
	}
	return all, err
}

// Strength says how an object is held.
type Strength string

// The strengths. Final is that of an object which is kept for its finalize method. A [Path] has Weak for Phantom too.
const (
	Strong      Strength = "strong"
	Soft        Strength = "soft"
	Weak        Strength = "weak"
	Phantom     Strength = "phantom"
	Final       Strength = "final"
	Unreachable Strength = "unreachable"
)

var pathStrengths = map[holders.Reachability]Strength{
	holders.Strong: Strong, holders.Soft: Soft, holders.Weak: Weak, holders.Finalizer: Final, holders.Unreachable: Unreachable,
}

// Path is a way from a root to an object, or to many that are held alike.
type Path struct {
	// Strength is that of the weakest link. An Unreachable object has no Root and no Steps.
	Strength Strength
	// Root is in words, as in "static field com.acme.Cache.ENTRIES" or "JNI global".
	Root string
	// Conservative is set if the path rests on a word of a stack, which may be stale.
	Conservative bool
	// Steps has the root's end first.
	Steps []Step
	// Instances counts the objects at the end.
	Instances int64
}

// Step is an object on a path, and the reference that leads to it.
type Step struct {
	// Via is a field's name, an [index], a map's ["key"], Class.FIELD for a static, or <something> that Java cannot name.
	// It is empty for what a root other than a static field holds.
	Via    string
	Object Object
	// Skipped counts the steps that are left out before this one. A path of more than 100 keeps only its ends.
	Skipped int
}

// Path returns the shortest of the strongest paths to an object, as `jsa path` does.
func (s *Session) Path(ctx context.Context, o Object) (Path, error) {
	found, err := askAbout(ctx, s, o, func(ctx context.Context, ix *heap.Index, q holders.Query) (holders.Paths, error) {
		return pathsTo(ctx, ix, q.Object.String(), "", 0)
	})
	return s.pathOf(found.Path), err
}

// Paths merges the paths to the reachable instances of a class, or of its subtypes if it is abstract, the most common first.
// Indexes become [*], links such as next fold into one step, and the objects are examples. It keeps the top paths, or all if top is 0.
func (s *Session) Paths(ctx context.Context, c Class, top int) (paths []Path, _ error) {
	found, err := askIndex(ctx, s, func(ctx context.Context, ix *heap.Index) (holders.Paths, error) {
		if c.view != s.view {
			return holders.Paths{}, errForeign
		}
		loader, err := ix.LoaderOf(c.inner)
		if err != nil {
			return holders.Paths{}, err
		}
		return pathsTo(ctx, ix, c.inner.Name, classname.DescribeLoader(loader), max(top, 0))
	})
	for _, path := range found.Merged {
		paths = append(paths, s.pathOf(path))
	}
	return paths, err
}

func pathsTo(ctx context.Context, ix *heap.Index, name, loader string, top int) (holders.Paths, error) {
	subject, err := holders.ParseSubject(name)
	if err != nil {
		return holders.Paths{}, err
	}
	return holders.PathsIn(ctx, ix, subject, holders.Query{Loader: loader}, top)
}

func (s *Session) pathOf(p holders.Path) Path {
	path := Path{Strength: pathStrengths[p.Reachability], Root: p.Root, Conservative: p.Conservative, Instances: p.Instances}
	for _, step := range p.Steps {
		path.Steps = append(path.Steps, Step{step.Via, s.view.at(step.Address), step.Skipped})
	}
	return path
}

// Referrer is the references to an object from one field of one class, or from one root.
type Referrer struct {
	// Via is as in a [Step], with [*] for any index. It is empty for a root, which has Root instead.
	Via, Root string
	Strength  Strength
	// Conservative is set for a word of a stack, which may be stale.
	Conservative bool
	// References counts the references, and Objects the objects that they lie in.
	References, Objects int64
	// Examples has some of those objects, in order of address. A static field lies in its Class object, and a thread's root has its Thread.
	Examples []Object
}

// Referrers lists all that points at an object, the most references first, as `jsa referrers` does. Each has at most
// so many examples, or all its objects if that is 0. Garbage is left out. Each call reads the whole heap.
func (s *Session) Referrers(ctx context.Context, o Object, examples int) (all []Referrer, _ error) {
	found, err := askAbout(ctx, s, o, func(ctx context.Context, ix *heap.Index, q holders.Query) (holders.Referrers, error) {
		return holders.ReferrersIn(ctx, ix, q, holders.ReferrerLimits{Examples: max(examples, 0)})
	})
	for _, r := range found.Referrers {
		referrer := Referrer{Via: r.Via, Root: r.Root, Strength: Strength(r.Strength), Conservative: r.Conservative, References: r.References, Objects: r.Objects}
		for _, e := range r.Examples {
			referrer.Examples = append(referrer.Examples, s.view.at(e.Address))
		}
		all = append(all, referrer)
	}
	return all, err
}
