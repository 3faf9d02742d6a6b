package collections

import "github.com/jsa-tools/jsa/internal/hotspot"

// recipe says how to read a class: by a function, or as the collection in one of its fields.
type recipe struct {
	kind Kind
	read func(*walk, object)
	// inner names that field. A set takes the keys of an inner map.
	inner string
}

const (
	util       = "java.util."
	concurrent = "java.util.concurrent."
	wrappers   = "java.util.Collections$"
	immutable  = "java.util.ImmutableCollections$"
)

var recipes = map[string]recipe{
	util + "ArrayList":        {kind: List, read: arrayPrefix("elementData", "size")},
	util + "Vector":           {kind: List, read: arrayPrefix("elementData", "elementCount")},
	util + "Arrays$ArrayList": {kind: List, read: wholeArray("a")},
	util + "LinkedList":       {kind: List, read: linkedItems("size")},
	util + "ArrayDeque":       {kind: Queue, read: (*walk).arrayDeque},
	util + "PriorityQueue":    {kind: Queue, read: arrayPrefix("queue", "size")},
	util + "HashMap":          {kind: Map, read: (*walk).hashMap},
	util + "LinkedHashMap":    {kind: Map, read: (*walk).linkedHashMap},
	util + "TreeMap":          {kind: Map, read: (*walk).treeMap},
	util + "Hashtable":        {kind: Map, read: (*walk).hashtable},
	util + "Properties":       {kind: Map, read: (*walk).hashtable, inner: "map"},
	util + "IdentityHashMap":  {kind: Map, read: (*walk).identityHashMap},
	util + "WeakHashMap":      {kind: Map, read: (*walk).weakHashMap},
	util + "EnumMap":          {kind: Map, read: (*walk).enumMap},
	util + "RegularEnumSet":   {kind: Set, read: (*walk).enumSet},
	util + "JumboEnumSet":     {kind: Set, read: (*walk).enumSet},
	util + "HashSet":          {kind: Set, inner: "map"},
	util + "TreeSet":          {kind: Set, inner: "m"},

	concurrent + "CopyOnWriteArrayList":                         {kind: List, read: wholeArray("array")},
	concurrent + "CopyOnWriteArraySet":                          {kind: Set, inner: "al"},
	concurrent + "ConcurrentHashMap":                            {kind: Map, read: (*walk).concurrentHashMap},
	concurrent + "ConcurrentHashMap$KeySetView":                 {kind: Set, inner: "map"},
	concurrent + "ConcurrentSkipListMap":                        {kind: Map, read: (*walk).skipListMap},
	concurrent + "ConcurrentSkipListSet":                        {kind: Set, inner: "m"},
	concurrent + "ConcurrentLinkedQueue":                        {kind: Queue, read: (*walk).lockFreeQueue},
	concurrent + "ConcurrentLinkedDeque":                        {kind: Queue, read: (*walk).lockFreeQueue},
	concurrent + "LinkedTransferQueue":                          {kind: Queue, read: (*walk).lockFreeQueue},
	concurrent + "LinkedBlockingQueue":                          {kind: Queue, read: (*walk).linkedBlockingQueue},
	concurrent + "LinkedBlockingDeque":                          {kind: Queue, read: linkedItems("count")},
	concurrent + "ArrayBlockingQueue":                           {kind: Queue, read: (*walk).arrayBlockingQueue},
	concurrent + "PriorityBlockingQueue":                        {kind: Queue, read: arrayPrefix("queue", "size")},
	concurrent + "DelayQueue":                                   {kind: Queue, inner: "q"},
	concurrent + "ScheduledThreadPoolExecutor$DelayedWorkQueue": {kind: Queue, read: arrayPrefix("queue", "size")},

	wrappers + "EmptyList":     {kind: List, read: inFields()},
	wrappers + "EmptySet":      {kind: Set, read: inFields()},
	wrappers + "EmptyMap":      {kind: Map, read: inFields()},
	wrappers + "SingletonList": {kind: List, read: inFields("element")},
	wrappers + "SingletonSet":  {kind: Set, read: inFields("element")},
	wrappers + "SingletonMap":  {kind: Map, read: oneEntry("k", "v")},
	wrappers + "SetFromMap":    {kind: Set, inner: "m"},
	// The wrappers of lists and sets extend these three, and take the kind of what they wrap.
	wrappers + "UnmodifiableCollection": {inner: "c"},
	wrappers + "SynchronizedCollection": {inner: "c"},
	wrappers + "CheckedCollection":      {inner: "c"},
	wrappers + "UnmodifiableMap":        {kind: Map, inner: "m"},
	wrappers + "SynchronizedMap":        {kind: Map, inner: "m"},
	wrappers + "CheckedMap":             {kind: Map, inner: "m"},

	immutable + "List12": {kind: List, read: (*walk).oneOrTwo},
	immutable + "Set12":  {kind: Set, read: (*walk).oneOrTwo},
	immutable + "ListN":  {kind: List, read: wholeArray("elements")},
	immutable + "SetN":   {kind: Set, read: (*walk).probedSet},
	immutable + "Map1":   {kind: Map, read: oneEntry("k0", "v0")},
	immutable + "MapN":   {kind: Map, read: (*walk).probedMap},
	// JDK 9 and 10 have a class for each small size.
	immutable + "List0": {kind: List, read: inFields()},
	immutable + "List1": {kind: List, read: inFields("e0")},
	immutable + "List2": {kind: List, read: inFields("e0", "e1")},
	immutable + "Set0":  {kind: Set, read: inFields()},
	immutable + "Set1":  {kind: Set, read: inFields("e0")},
	immutable + "Set2":  {kind: Set, read: inFields("e0", "e1")},
	immutable + "Map0":  {kind: Map, read: inFields()},
}

// recognise returns the nearest class, from c upward, that has a recipe. Only the JDK can
// define classes in java.*, so the name is proof enough.
func recognise(c *hotspot.Class) (*hotspot.Class, recipe) {
	for ; c != nil; c = c.Super {
		if how, known := recipes[c.Name]; known {
			return c, how
		}
	}
	return nil, recipe{}
}
