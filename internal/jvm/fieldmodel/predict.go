package fieldmodel

import (
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// Possible lists the formats that a JVM of a release can have, with default options otherwise. The default comes first.
func Possible(release int, alignment target.Size) (possible []JVM) {
	const sinceContended, defaultPadding = 8, 128
	add := func(addressSize, oops, header target.Size) {
		pointers := func(size target.Size) heap.Encoding { return heap.Encoding{Enabled: size == narrow, Size: size} }
		jvm := JVM{Release: release, FillsGap: true, FillsInherited: true, ReferencesLast: true, Format: heap.Format{
			AddressSize: addressSize, Alignment: alignment, Oops: pointers(oops), Klasses: pointers(max(header-addressSize, narrow)),
			CompactHeaders: header == addressSize, HeaderSize: header, RelaxedArrayBase: release >= hotspot.SinceRelaxedArrayBase,
		}}
		if release >= sinceContended {
			jvm.ContendedPadding = defaultPadding
		}
		possible = append(possible, jvm)
	}
	headers := []target.Size{word + narrow, 2 * word}
	if release >= sinceAlwaysNarrowKlasses {
		headers = []target.Size{word, word + narrow}
	} else if release >= sinceCompactHeaders {
		headers = append(headers, word)
	}
	for _, oops := range []target.Size{narrow, word} {
		for _, header := range headers {
			if oops == narrow || header != word+narrow || release >= sinceIndependentKlasses {
				add(word, oops, header)
			}
		}
	}
	add(narrow, narrow, 2*narrow)
	return possible
}

// Predict lays out classes of which only the declared fields are known, as in a heap dump. Superclasses come first.
// It adds what the JVM does to the JDK's own classes; to those in lean, only the fields that every JVM of the release has.
func Predict(jvm JVM, classes []*heap.Class, lean map[*heap.Class]bool) *Layouts {
	m := &Model{jvm: jvm, classes: make(map[*heap.Class]*declaration, len(classes))}
	for _, c := range classes {
		d := &declaration{class: c, super: m.classes[c.Super]}
		fields, _ := c.Fields()
		d.sortFields(fields)
		d.inject(jvm, lean[c])
		if d.plain = indices(len(d.fields)); !lean[c] {
			d.contend(jvm.Release)
		}
		m.classes[c] = d
	}
	return m.with(jvm.Format, jvm.Release)
}

// SizeOf returns the size of an instance, or of an array of a length.
func (l *Layouts) SizeOf(c *heap.Class, length int) target.Size {
	if !c.IsArray() {
		return l.InstanceSize(c)
	}
	return (l.ArrayBase(c.Element) + target.Size(length)*l.Format.SizeOf(c.Element)).AlignUp(l.Format.Alignment)
}

// releases is a range of them. Its last is 0 where it has not ended.
type releases struct{ first, last int }

func (r releases) has(release int) bool {
	return r.first <= release && (r.last == 0 || release <= r.last)
}

// pointer stands for a long, or on a 32-bit JVM an int.
const pointer, object heap.Descriptor = "pointer", "Ljava/lang/Object;"

type injection struct {
	name string
	is   heap.Descriptor
	releases
	// sure is set where no update or vendor is known to differ.
	sure bool
}

// injected is the fields that the JVM adds, as `jsa layout` shows them on the releases that are tested. Those between are a guess.
var injected = map[string][]injection{
	heap.MirrorClass: {
		{"klass", object, releases{0, 7}, true}, {"resolved_constructor", object, releases{0, 7}, true}, {"array_klass", object, releases{0, 7}, true},
		{"klass", pointer, releases{8, 0}, true}, {"array_klass", pointer, releases{8, 0}, true},
		{"oop_size", "I", releases{7, 0}, true}, {"static_oop_field_count", "I", releases{7, 0}, true},
		{"protection_domain", object, releases{8, 24}, false}, {"init_lock", object, releases{8, 8}, false}, {"signers_name", object, releases{8, 23}, false},
		{"source_file", object, releases{11, 0}, false}, {"<init_lock>", object, releases{21, 21}, false}, {"<init_lock>", object, releases{23, 0}, false},
	},
	heap.LoaderClass:           {{"loader_data", pointer, releases{8, 0}, true}},
	heap.StringClass:           {{"flags", "B", releases{17, 0}, false}},
	"java.lang.InternalError":  {{"during_unsafe_access", "Z", releases{14, 0}, false}},
	"java.lang.Module":         {{"module_entry", pointer, releases{9, 0}, true}},
	"java.lang.StackFrameInfo": {{"version", "S", releases{9, 0}, false}},
	heap.ThreadClass: {
		{"jvmti_thread_state", pointer, releases{19, 0}, false}, {"transition_disable_count", "I", releases{21, 0}, false},
		{"is_in_transition", "Z", releases{21, 0}, false}, {"jfr_epoch", "S", releases{19, 0}, false},
	},
	"java.lang.VirtualThread": {{"objectWaiter", pointer, releases{24, 0}, false}},
	"java.lang.invoke.CallSite": {
		{"vmdependencies", pointer, releases{21, 21}, false}, {"last_cleanup", "J", releases{21, 21}, false},
		{"vmdependencies", pointer, releases{24, 0}, false}, {"last_cleanup", "J", releases{24, 0}, false},
	},
	"java.lang.invoke.MemberName": {
		{"vmindex", pointer, releases{7, 0}, false}, {"vmtarget", object, releases{7, 7}, false},
		{"vmloader", object, releases{8, 9}, false}, {"vmtarget", pointer, releases{8, 9}, false},
	},
	"java.lang.invoke.MethodHandleNatives$CallSiteContext": {{"vmdependencies", pointer, releases{9, 0}, true}, {"last_cleanup", "J", releases{12, 0}, false}},
	"java.lang.invoke.ResolvedMethodName":                  {{"vmholder", object, releases{10, 21}, false}, {"vmtarget", pointer, releases{10, 0}, true}},
	"java.lang.reflect.Field":                              {{"jfr_epoch", "I", releases{27, 0}, false}},
	"jdk.internal.reflect.ConstantPool":                    {{"vmholder", object, releases{26, 0}, false}},
	heap.ChunkClass: {
		{"cont", object, releases{}, true}, {"flags", "B", releases{}, true}, {"pc", pointer, releases{}, true}, {"maxThawingSize", "I", releases{}, true},
		{"lockStackSize", "B", releases{24, 0}, false}, {"atKlassInit", "Z", releases{26, 0}, false}, {"hasArgsAtTop", "Z", releases{26, 0}, false},
	},
}

func (d *declaration) declares(name string) int {
	return slices.IndexFunc(d.fields, func(f heap.Field) bool { return f.Name == name })
}

func (d *declaration) inject(jvm JVM, lean bool) {
	for _, in := range injected[d.class.Name] {
		if !in.has(jvm.Release) || lean && !in.sure || d.declares(in.name) >= 0 {
			continue
		}
		if in.is == pointer {
			in.is = map[target.Size]heap.Descriptor{narrow: "I", word: "J"}[jvm.Format.AddressSize]
		}
		d.fields = append(d.fields, heap.Field{Name: in.name, Type: in.is, Injected: true, DeclaredIn: d.class})
	}
}

const concurrent = "java.util.concurrent."

// contended is the uses of @Contended in the JDK. One without fields is on the class itself.
var contended = map[string][]struct {
	releases
	group []string
}{
	heap.ThreadClass: {{releases{8, 18}, []string{"threadLocalRandomSeed", "threadLocalRandomProbe", "threadLocalRandomSecondarySeed"}}},
	concurrent + "ConcurrentHashMap$CounterCell": {{releases{8, 0}, nil}},
	concurrent + "atomic.Striped64$Cell":         {{releases{8, 0}, nil}},
	concurrent + "Exchanger$Node":                {{releases{8, 23}, nil}},
	concurrent + "Exchanger$Slot":                {{releases{24, 0}, nil}},
	concurrent + "ForkJoinPool":                  {{releases{8, 8}, nil}, {releases{9, 18}, []string{"ctl"}}, {releases{19, 0}, []string{"ctl", "parallelism"}}},
	concurrent + "ForkJoinPool$WorkQueue": {
		{releases{8, 16}, nil}, {releases{17, 18}, []string{"top", "source", "nsteals"}}, {releases{19, 21}, []string{"top", "access", "phase", "source", "nsteals"}},
		{releases{22, 0}, []string{"top", "phase", "stackPred", "source", "nsteals", "parking"}},
	},
	concurrent + "SubmissionPublisher$BufferedSubscription": {{releases{9, 0}, nil}, {releases{10, 0}, []string{"demand", "waiting"}}},
}

func (d *declaration) contend(release int) {
	for _, use := range contended[d.class.Name] {
		if !use.has(release) {
			continue
		}
		d.whole = d.whole || use.group == nil
		var group []int
		for i, f := range d.fields {
			if slices.Contains(use.group, f.Name) {
				group = append(group, i)
			}
		}
		if group != nil {
			d.groups, d.plain = append(d.groups, group), slices.DeleteFunc(d.plain, func(i int) bool { return slices.Contains(group, i) })
		}
	}
}
