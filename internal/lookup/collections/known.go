package collections

// recipe says how to read a class: by a function, or as the collection in one of its fields.
type recipe struct {
	kind Kind
	read func(*walk, object)
	// inner names that field. A set takes the keys of an inner map, and the kind Values its values.
	inner string
	fields
}

// fields names where a collection keeps its elements and their number, as far as it has such fields.
type fields struct {
	// It has a size, or a head and a tail, or a base and cells over which contending threads spread their counts.
	array, size, head, tail, base, cells string
	// needs gives the length of the shortest array for a size.
	needs func(size int64) int64
	// measured is set for the common collections, which have a Layout.
	measured bool
}

const (
	util       = "java.util."
	concurrent = "java.util.concurrent."
	wrappers   = "java.util.Collections$"
	immutable  = "java.util.ImmutableCollections$"
	// outer is the field in which an inner class has the object that made it.
	outer = "this$0"
)

func hashed(size string, needs func(int64) int64) fields {
	return fields{array: "table", size: size, needs: needs, measured: true}
}

var striped = fields{array: "table", base: "baseCount", cells: "counterCells", needs: buckets, measured: true}

var recipes = map[string]recipe{
	util + "ArrayList":        {kind: List, read: (*walk).arrayPrefix, fields: fields{array: "elementData", size: "size", needs: exactly, measured: true}},
	util + "Vector":           {kind: List, read: (*walk).arrayPrefix, fields: fields{array: "elementData", size: "elementCount", needs: exactly, measured: true}},
	util + "Arrays$ArrayList": {kind: List, read: wholeArray("a")},
	util + "LinkedList":       {kind: List, read: (*walk).linkedItems, fields: fields{size: "size", measured: true}},
	util + "ArrayDeque":       {kind: Queue, read: (*walk).arrayDeque, fields: fields{array: "elements", head: "head", tail: "tail", needs: oneMore, measured: true}},
	util + "PriorityQueue":    {kind: Queue, read: (*walk).arrayPrefix, fields: fields{array: "queue", size: "size", needs: exactly, measured: true}},
	util + "HashMap":          {kind: Map, read: (*walk).hashMap, fields: hashed("size", buckets)},
	util + "LinkedHashMap":    {kind: Map, read: (*walk).linkedHashMap, fields: hashed("size", buckets)},
	util + "TreeMap":          {kind: Map, read: (*walk).treeMap, fields: fields{size: "size", measured: true}},
	util + "Hashtable":        {kind: Map, read: (*walk).hashtable, fields: hashed("count", buckets)},
	util + "Properties":       {kind: Map, read: (*walk).hashtable, fields: hashed("count", buckets), inner: "map"},
	util + "IdentityHashMap":  {kind: Map, read: (*walk).identityHashMap, fields: hashed("size", pairedBuckets)},
	util + "WeakHashMap":      {kind: Map, read: (*walk).weakHashMap, fields: hashed("size", buckets)},
	util + "EnumMap":          {kind: Map, read: (*walk).enumMap},
	util + "RegularEnumSet":   {kind: Set, read: (*walk).enumSet},
	util + "JumboEnumSet":     {kind: Set, read: (*walk).enumSet},
	util + "HashSet":          {kind: Set, inner: "map", fields: fields{measured: true}},
	util + "LinkedHashSet":    {kind: Set, inner: "map", fields: fields{measured: true}},
	util + "TreeSet":          {kind: Set, inner: "m", fields: fields{measured: true}},

	concurrent + "CopyOnWriteArrayList":                         {kind: List, read: wholeArray("array")},
	concurrent + "CopyOnWriteArraySet":                          {kind: Set, inner: "al"},
	concurrent + "ConcurrentHashMap":                            {kind: Map, read: (*walk).concurrentHashMap, fields: striped},
	concurrent + "ConcurrentHashMap$KeySetView":                 {kind: Set, inner: "map"},
	concurrent + "ConcurrentSkipListMap":                        {kind: Map, read: (*walk).skipListMap},
	concurrent + "ConcurrentSkipListSet":                        {kind: Set, inner: "m"},
	concurrent + "ConcurrentLinkedQueue":                        {kind: Queue, read: (*walk).lockFreeQueue},
	concurrent + "ConcurrentLinkedDeque":                        {kind: Queue, read: (*walk).lockFreeQueue},
	concurrent + "LinkedTransferQueue":                          {kind: Queue, read: (*walk).lockFreeQueue},
	concurrent + "LinkedBlockingQueue":                          {kind: Queue, read: (*walk).linkedBlockingQueue},
	concurrent + "LinkedBlockingDeque":                          {kind: Queue, read: (*walk).linkedItems, fields: fields{size: "count"}},
	concurrent + "ArrayBlockingQueue":                           {kind: Queue, read: (*walk).arrayBlockingQueue},
	concurrent + "PriorityBlockingQueue":                        {kind: Queue, read: (*walk).arrayPrefix, fields: fields{array: "queue", size: "size"}},
	concurrent + "DelayQueue":                                   {kind: Queue, inner: "q"},
	concurrent + "ScheduledThreadPoolExecutor$DelayedWorkQueue": {kind: Queue, read: (*walk).arrayPrefix, fields: fields{array: "queue", size: "size"}},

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
	immutable + "MapN":   {kind: Map, read: (*walk).probedMap, fields: fields{array: "table", size: "size"}},
	// JDK 9 and 10 have a class for each small size.
	immutable + "List0": {kind: List, read: inFields()},
	immutable + "List1": {kind: List, read: inFields("e0")},
	immutable + "List2": {kind: List, read: inFields("e0", "e1")},
	immutable + "Set0":  {kind: Set, read: inFields()},
	immutable + "Set1":  {kind: Set, read: inFields("e0")},
	immutable + "Set2":  {kind: Set, read: inFields("e0", "e1")},
	immutable + "Map0":  {kind: Map, read: inFields()},

	wrappers + "CopiesList":  {kind: List, read: (*walk).copies},
	wrappers + "AsLIFOQueue": {kind: Queue, inner: "q"},

	util + "SubList":                               {kind: List, read: (*walk).subList},
	util + "AbstractList$SubList":                  {kind: List, read: (*walk).subList},
	util + "ArrayList$SubList":                     {kind: List, read: (*walk).subList},
	immutable + "SubList":                          {kind: List, read: (*walk).subList},
	concurrent + "CopyOnWriteArrayList$COWSubList": {kind: List, read: (*walk).subList},

	util + "ReverseOrderListView":                    {kind: List, read: reverseOf("base")},
	util + "ReverseOrderDequeView":                   {kind: Queue, read: reverseOf("base")},
	util + "LinkedList$ReverseOrderLinkedListView":   {kind: List, read: reverseOf("list")},
	util + "LinkedHashMap$ReversedLinkedHashMapView": {kind: Map, read: reverseOf("base")},
	util + "LinkedHashSet$1ReverseLinkedHashSetView": {kind: Set, read: reverseOf(outer)},
	concurrent + "CopyOnWriteArrayList$Reversed":     {kind: List, read: reverseOf("base")},
	util + "TreeMap$AscendingSubMap":                 {kind: Map, read: treeRange(false)},
	util + "TreeMap$DescendingSubMap":                {kind: Map, read: treeRange(true)},
	concurrent + "ConcurrentSkipListMap$SubMap":      {kind: Map, read: (*walk).skipListRange},

	util + "HashMap$KeySet":                     {kind: Set, inner: outer},
	util + "HashMap$Values":                     {kind: Values, inner: outer},
	util + "LinkedHashMap$LinkedKeySet":         {kind: Set, read: (*walk).linkedView},
	util + "LinkedHashMap$LinkedValues":         {kind: Values, read: (*walk).linkedView},
	util + "TreeMap$KeySet":                     {kind: Set, inner: "m"},
	util + "TreeMap$Values":                     {kind: Values, inner: outer},
	util + "Hashtable$KeySet":                   {kind: Set, inner: outer},
	util + "Hashtable$ValueCollection":          {kind: Values, inner: outer},
	util + "IdentityHashMap$KeySet":             {kind: Set, inner: outer},
	util + "IdentityHashMap$Values":             {kind: Values, inner: outer},
	util + "WeakHashMap$KeySet":                 {kind: Set, inner: outer},
	util + "WeakHashMap$Values":                 {kind: Values, inner: outer},
	util + "EnumMap$KeySet":                     {kind: Set, inner: outer},
	util + "EnumMap$Values":                     {kind: Values, inner: outer},
	concurrent + "ConcurrentHashMap$ValuesView": {kind: Values, inner: "map"},
	concurrent + "ConcurrentSkipListMap$KeySet": {kind: Set, inner: "m"},
	concurrent + "ConcurrentSkipListMap$Values": {kind: Values, inner: "m"},
}
