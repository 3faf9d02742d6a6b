package suspects

import (
	"regexp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
)

type role uint8

const (
	plain role = iota
	// actor is a thread, a loader or a class. They hold piles, and have rules of their own for when they are too many.
	actor
	// casing is a String or a buffer, whose array is known by what holds the casing.
	casing
	// localMap is a thread's map of ThreadLocals or its table, and localEntry what that has for each.
	localMap
	localEntry
	// The rest is plumbing. A part is nested in a collection, and an entry is a part that leads to elements.
	container
	array
	part
	entry
)

func (r role) isPlumbing() bool { return r >= container }

// class is what is known of all classes of one name.
type class struct {
	name string
	role role
	// recurs is set unless it is the JDK's or an array, which turn up at unrelated levels.
	recurs bool
}

// classes is indexed by class number.
type classes []*class

var (
	// A heap dump does not say which interfaces a class has.
	containerNames = regexp.MustCompile(`^(java\.util\.(Abstract(Map|Collection)|Dictionary|Collections\$.*|ImmutableCollections\$.*|` +
		`concurrent\.(CopyOnWriteArrayList|ConcurrentHashMap\$CollectionView|atomic\.AtomicReference))|java\.lang\.AbstractStringBuilder|java\.io\.ByteArrayOutputStream|` +
		`scala\.collection\.Abstract\w+|.*\.caffeine\.cache\.(Unb|B)oundedLocalCache|.*\.collect\.AbstractMultimap)$`)
	entryNames  = regexp.MustCompile(`(Entry|Node|Reference)$`)
	casingNames = regexp.MustCompile(`^java\.(lang\.String|nio\.Heap\w+Buffer)$`)
)

const localMapClass = "java.lang.ThreadLocal$ThreadLocalMap"

func classify(ix *heap.Index) classes {
	containers := map[string]bool{}
	for _, tally := range ix.Tallies() {
		for c := tally.Class; c != nil && !containers[tally.Class.Name]; c = c.Super {
			is, known := containers[c.Name]
			if !known {
				is = containerNames.MatchString(c.Name)
				containers[c.Name] = is
			}
			containers[tally.Class.Name] = is
		}
	}
	all, byName := make(classes, len(ix.Tallies())), map[string]*class{}
	for i, tally := range ix.Tallies() {
		name := holders.KinName(tally.Class.SourceName())
		if byName[name] == nil {
			byName[name] = &class{name, roleOf(tally.Class, containers), !tally.Class.IsArray() && !classname.InJDK(tally.Class.Name)}
		}
		all[i] = byName[name]
	}
	return all
}

func roleOf(c *heap.Class, containers map[string]bool) role {
	outer, _, _ := strings.Cut(c.Name, "$")
	switch {
	case c.Name == localMapClass+"$Entry":
		return localEntry
	case strings.Contains(c.Name, localMapClass):
		return localMap
	case c.Element == heap.Reference:
		return array
	case containers[c.Name]:
		return container
	case slices.ContainsFunc([]string{heap.MirrorClass, heap.ThreadClass, heap.LoaderClass}, c.Extends):
		return actor
	case containers[outer] && entryNames.MatchString(c.Name), c.Extends("com.github.benmanes.caffeine.cache.Node"):
		return entry
	case containers[outer], c.Name == "java.util.concurrent.atomic.AtomicReferenceArray":
		return part
	case casingNames.MatchString(c.Name):
		return casing
	}
	return plain
}

func (cs classes) of(c *heap.Class) *class { return cs[c.Number()] }
