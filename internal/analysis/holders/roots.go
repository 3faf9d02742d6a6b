package holders

import (
	"fmt"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// rootStatic is the kind of the classes that are never unloaded, and so of their static fields.
const rootStatic hotspot.RootKind = "static"

// builtInLoaders live as long as the JVM does.
var builtInLoaders = []string{
	"jdk.internal.loader.ClassLoaders$AppClassLoader", "jdk.internal.loader.ClassLoaders$PlatformClassLoader",
	"sun.misc.Launcher$AppClassLoader", "sun.misc.Launcher$ExtClassLoader",
}

// addLoaders makes roots of the data of loaders that last, with their mirrors in a group apart.
func (g *graph) addLoaders() {
	loaders, tallies := g.set.Loaders(), g.set.Tallies()
	seen := map[target.Address]bool{}
	for _, class := range g.set.Classes() {
		loader, found := g.set.Node(g.set.InSlot(class.Loader))
		if !found || seen[loader.Address] || !slices.Contains(builtInLoaders, loader.Class().Name) {
			continue
		}
		seen[loader.Address] = true
		g.edges.Each(loader, func(e heap.Edge) {
			if e.Kind == heap.EdgeLoaderData {
				loaders[e.Loader].Permanent = true
			}
		})
	}
	statics, lasting := virtual{kind: rootStatic, label: "a loaded class"}, map[target.Address]bool{0: true}
	for _, loader := range loaders {
		var data virtual
		if lasting[loader.Address] = loader.Permanent; loader.Permanent {
			data = virtual{kind: hotspot.RootVM, label: "constants of loaded classes", strength: byJVM}
		}
		for _, a := range loader.Holds {
			if n, _ := g.set.Node(a); loader.Permanent && isMirror(n) {
				statics.holds = append(statics.holds, vertex(g.numbers.Of(a)))
			} else {
				data.holds = append(data.holds, vertex(g.numbers.Of(a)))
			}
		}
		g.virtuals = append(g.virtuals, data)
	}
	// Of two statics that hold one object, the application's makes the better name, and its classes come later.
	slices.Reverse(statics.holds)
	g.virtuals, g.lastingData = append(g.virtuals, statics), lasting
	for _, tally := range tallies {
		g.classes, g.lasting = append(g.classes, tally.Class), append(g.lasting, lasting[tally.Class.LoaderData])
	}
}

func (g *graph) addRoots() {
	roots := g.set.Roots()
	threads, stacks := map[target.Address]string{}, map[target.Address]int{}
	for _, root := range roots {
		if root.Kind == hotspot.RootThread && threads[root.Thread] == "" {
			threads[root.Thread], stacks[root.Thread] = g.threadName(root.Address), len(stacks)+1
		}
	}
	groups := map[heap.Root]int{}
	// Backwards, so that an object is named for the outermost frame that has it, not for those it was passed to.
	for _, root := range slices.Backward(roots) {
		held := vertex(g.numbers.Of(root.Address))
		root.Address = 0
		i, known := groups[root]
		if !known {
			i, groups[root] = len(g.virtuals), len(g.virtuals)
			group := g.describeRoot(root, threads[root.Thread])
			group.stack = stacks[root.Thread]
			g.virtuals = append(g.virtuals, group)
		}
		g.virtuals[i].holds = append(g.virtuals[i].holds, held)
	}
}

func (g *graph) describeRoot(root heap.Root, thread string) virtual {
	group := virtual{kind: root.Kind, label: string(root.Kind), strength: byJVM}
	if thread == "" {
		thread = "a thread"
	}
	switch root.Kind {
	case hotspot.RootThread:
		group.label, group.strength = thread, byName
	case hotspot.RootJNILocal:
		group.label, group.strength = thread+", JNI local", byStack
	case hotspot.RootStack:
		group.label, group.strength = thread+", stack", byStack
		if root.Method == 0 {
			break
		}
		if m, err := g.view.VM.MethodAt(root.Method); err == nil {
			group.label = fmt.Sprintf("%s in %s.%s()", thread, m.Class.Name, m.Name)
		}
	case hotspot.RootCode:
		group.label, group.strength = "compiled code", byStack
	case hotspot.RootWeak:
		group.label, group.strength = "a weak table of the JVM", byWeak
	}
	return group
}

func (g *graph) threadName(a target.Address) string {
	thread := g.view.Heap.At(a)
	// A subclass may have a field of the same name.
	for thread.Class != nil && thread.Class.Super != nil && thread.Class.Name != "java.lang.Thread" {
		thread.Class = thread.Class.Super
	}
	name, err := thread.Ref("name").Name()
	if err != nil {
		return "thread " + a.String()
	}
	return `thread "` + name + `"`
}
