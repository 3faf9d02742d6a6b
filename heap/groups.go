package heap

import (
	"cmp"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// builtInLoaders live as long as the JVM does.
var builtInLoaders = []string{
	"jdk.internal.loader.ClassLoaders$AppClassLoader", "jdk.internal.loader.ClassLoaders$PlatformClassLoader",
	"sun.misc.Launcher$AppClassLoader", "sun.misc.Launcher$ExtClassLoader",
}

// addLoaders makes roots of the data of loaders that last, with their mirrors in a group apart.
func (g *Holding) addLoaders() {
	loaders, seen := g.Loaders(), map[Handle]bool{}
	for _, class := range g.loaded {
		if seen[class.Loader] {
			continue
		}
		seen[class.Loader] = true
		if loader, found := g.Object(g.Behind(class.Loader)); found && slices.Contains(builtInLoaders, loader.Class.Name) {
			g.Edges(loader, func(e Edge) {
				if e.Kind == EdgeLoaderData {
					loaders[e.Loader].Permanent = true
				}
			})
		}
	}
	statics := Group{Kind: RootStatic, About: "a loaded class"}
	for _, loader := range loaders {
		var data Group
		if loader.Permanent {
			data = Group{Kind: RootVM, About: "constants of loaded classes", Strength: ByJVM}
		}
		for _, a := range loader.Holds {
			if loader.Permanent && g.At(a).Class.role == mirrorRole {
				statics.Holds = append(statics.Holds, g.VertexAt(a))
			} else {
				data.Holds = append(data.Holds, g.VertexAt(a))
			}
		}
		g.groups = append(g.groups, data)
	}
	// Of two statics that hold one object, the application's makes the better name, and its classes come later.
	slices.Reverse(statics.Holds)
	g.groups = append(g.groups, statics)
	for _, class := range g.loaded {
		g.lasting = append(g.lasting, class.LoaderData == 0 || loaders[class.loader].Permanent)
	}
}

var rootStrength = map[RootKind]Strength{
	RootJNIGlobal: ByJVM, RootVM: ByJVM, RootThread: ByName, RootJNILocal: ByStack, RootStack: ByStack, RootFrame: ByStack, RootCode: ByStack, RootWeak: ByWeak,
}

func (g *Holding) addRoots() {
	roots, threads := g.Roots(), map[target.Address]target.Address{}
	for _, root := range roots {
		if root.Kind == RootThread && threads[root.Thread] == 0 {
			threads[root.Thread] = root.Address
		}
	}
	groups, first := map[Root]int{}, len(g.groups)
	// Backwards, so that an object is named for the outermost frame that has it, not for those it was passed to.
	for _, root := range slices.Backward(roots) {
		held := g.VertexAt(root.Address)
		root.Address = 0
		i, known := groups[root]
		if !known {
			i, groups[root] = len(g.groups), len(g.groups)
			g.groups = append(g.groups, Group{Kind: root.Kind, Strength: rootStrength[root.Kind], Thread: threads[root.Thread], Method: root.Method})
		}
		g.groups[i].Holds = append(g.groups[i].Holds, held)
	}
	// What many threads hold is named for the oldest, which is the likeliest to be there next time too.
	ids := map[target.Address]int64{}
	for _, thread := range threads {
		ids[thread], _ = g.At(thread).As(ThreadClass).Int("tid")
	}
	slices.SortStableFunc(g.groups[first:], func(a, b Group) int { return cmp.Compare(ids[a.Thread], ids[b.Thread]) })
}

func (g *Holding) addRoot() {
	var root Group
	for i, group := range g.groups {
		if group.Kind != "" {
			root.Holds = append(root.Holds, g.objects+Vertex(i))
		}
	}
	g.groups = append(g.groups, root)
}
