package heapdump

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// class is a class of the dump, and the heap.Members of its own Class.
type class struct {
	heap.Class
	record hprof.Class
	// mirror is where its java.lang.Class lies, and 0 for a class of arrays that the dump has no record of.
	mirror     target.Address
	mirrorSize target.Size
	// mirrorBytes puts that together when it is first read.
	mirrorBytes func() []byte
	super       *class
	// depth counts it and its superclasses, and allFields their instance fields.
	depth, allFields int
	count            *count
	// fields has the instance fields, in the order of the class file, then those that the JVM injects, then the statics.
	fields []heap.Field
	// statics has the values of those in fields. links is references that only the JVM holds, which are written like statics.
	statics [][]byte
	links   []link
	// recordSize is the bytes of values in an instance's record, and slots says where each goes.
	recordSize int
	slots      []slot
	references []uint32
	sizing     heap.Sizing
	// loaderData is set for a class loader's class: the offset at which an instance names its data.
	loaderData *target.Size
}

type link struct {
	name string
	to   hprof.ID
}

// classes is all those of a dump.
type classes struct {
	// all is in the order of the addresses that the classes are given, with superclasses first.
	all []*class
	// byID is keyed as counts is, and boot by name.
	byID map[hprof.ID]*class
	boot map[string]*class
	// common has some of byID.
	common byKey[class]
	// byMirror is in ascending order.
	byMirror []*class
	// loaderData numbers the class loaders. The boot loader has the id 0.
	loaderData map[hprof.ID]target.Address
	// backwards is set if records list fields in the reverse order of the class file.
	backwards bool
	// moved has the new address of each mirror that cannot stay at its id.
	moved map[hprof.ID]target.Address
	// weight is the classes' names, superclasses and inherited fields together, all of which a file can share among many.
	weight int
}

const (
	// maxClasses is what a compact header can name.
	maxClasses = 1<<22 - 1
	// firstLoaderData keeps the numbers of loaders apart from those of classes.
	firstLoaderData = maxClasses + 1
	maxInheritance  = 1 << 12
	objectClass     = "java.lang.Object"
)

func (c *class) Fields() ([]heap.Field, error) { return c.fields, nil }
func (c *class) References() ([]uint32, error) { return c.references, nil }

// A dump has neither methods nor interfaces.
func (c *class) Methods() ([]heap.Method, error)       { return nil, nil }
func (c *class) Interfaces() ([]target.Address, error) { return nil, nil }

// Classes implements heap.Source.
func (d *Dump) Classes() ([]*heap.Class, error) {
	list := make([]*heap.Class, len(d.all))
	for i, c := range d.all {
		list[i] = &c.Class
	}
	return list, nil
}

// ClassAt implements heap.Source. A class's address is its number, from 1.
func (d *Dump) ClassAt(a target.Address) (*heap.Class, error) {
	if a == 0 || a > target.Address(len(d.all)) {
		return nil, target.Errorf(target.ErrCorrupt, "the heap dump has no class %v", a)
	}
	return &d.all[a-1].Class, nil
}

// text decodes each string once, however many records name it.
func (d *Dump) text(id hprof.ID) string {
	d.textsLock.Lock()
	defer d.textsLock.Unlock()
	text, known := d.texts[id]
	if !known {
		text = hotspot.SymbolText(d.file.Text(id))
		d.texts[id] = text
	}
	return text
}

// tooHeavy keeps the work on classes in proportion to the file. A JVM's classes weigh less than their records do.
func (d *Dump) tooHeavy() bool { return d.weight > 4<<20+2*len(d.file.Data) }

// declareClasses makes the classes, as yet without sizes and offsets.
func (d *Dump) declareClasses() error {
	if len(d.declared) > maxClasses-len(hprof.Types) {
		return target.Errorf(hprof.ErrUnreadable, "the heap dump has more than %d classes", maxClasses-len(hprof.Types))
	}
	records := map[hprof.ID]hprof.Class{}
	for _, r := range slices.Backward(d.declared) {
		records[r.ID] = d.file.ClassIn(r.Data)
	}
	d.byID, d.boot, d.loaderData = map[hprof.ID]*class{}, map[string]*class{}, map[hprof.ID]target.Address{0: firstLoaderData}
	for _, r := range d.declared {
		d.declare(r.ID, records)
	}
	if d.tooHeavy() {
		return target.Errorf(hprof.ErrUnreadable, "the heap dump is damaged: its classes have more names and inherited fields than a file of its size can need")
	}
	object, mirror := d.boot[objectClass], d.boot[heap.MirrorClass]
	if object == nil || mirror == nil || len(d.pieces) == 0 {
		if d.file.CutShort {
			return hprof.ErrCutShort
		}
		return target.Errorf(hprof.ErrUnreadable, "the heap dump is damaged: it has no objects, or lacks the classes that every JVM has")
	}
	for t, known := range hprof.Types {
		if name := "[" + string(rune(t)); known.Size != 0 {
			if d.boot[name] == nil {
				d.enter(&class{super: object}, name)
			}
			d.byID[hprof.ID(t)] = d.boot[name]
		}
	}
	for id, counted := range d.counts {
		if c := d.byID[id]; c != nil && (c.Element == 0 || c.Element == heap.Reference || id <= math.MaxUint8) {
			c.count = counted
		} else {
			d.damaged = true
		}
	}
	d.declareFields()
	d.relateClasses()
	return nil
}

// declare takes a record out of records, which ends any circle of superclasses. It returns nil for a class that cannot be made.
func (d *Dump) declare(id hprof.ID, records map[hprof.ID]hprof.Class) *class {
	var chain []*class
	for {
		record, found := records[id]
		if !found || id <= math.MaxUint8 {
			break
		}
		delete(records, id)
		chain, id = append(chain, &class{record: record, mirror: id}), record.Super
	}
	super := d.byID[id]
	for _, c := range slices.Backward(chain) {
		if d.tooHeavy() {
			return nil
		}
		name := hotspot.JavaName(d.text(d.file.ClassNames[c.mirror]))
		if strings.HasPrefix(name, "[") {
			// Whatever its record says, an array has none of a class's fields.
			super = d.boot[objectClass]
		}
		if c.extend(super); !d.canBe(c, name) {
			d.damaged, d.weight = true, d.weight+len(name)
			return nil
		}
		super, d.weight = c, d.weight+len(name)+c.depth+c.allFields
		d.enter(c, name)
		d.byID[c.mirror], d.byMirror = c, append(d.byMirror, c)
	}
	return super
}

func (c *class) extend(super *class) {
	if c.super, c.depth, c.allFields = super, 1, len(c.record.Fields); super != nil {
		c.depth, c.allFields = c.depth+super.depth, c.allFields+super.allFields
	}
}

// canBe reports whether a JVM can have such a class.
func (d *Dump) canBe(c *class, name string) bool {
	// The model measures the instances of these by their class's name.
	if (name == heap.MirrorClass || name == heap.ChunkClass) && (c.record.Loader != 0 || d.boot[name] != nil) {
		return false
	}
	if c.super == nil {
		return name == objectClass
	}
	return name != "" && name != "[" && name != objectClass && !c.super.IsArray() && c.depth <= maxInheritance
}

func (d *Dump) enter(c *class, name string) {
	d.all = append(d.all, c)
	loader := c.record.Loader
	if d.loaderData[loader] == 0 {
		d.loaderData[loader] = firstLoaderData + target.Address(len(d.loaderData))
	}
	c.Name, c.Address, c.LoaderData, c.Members = name, target.Address(len(d.all)), d.loaderData[loader], c
	c.Mirror = heap.Handle(handles + c.Address*handlesPerClass*8)
	if c.Loader = c.Mirror + 8; c.super != nil {
		c.Super = &c.super.Class
	}
	if name[0] == '[' {
		c.Element = heap.Descriptor(name[1:]).Basic()
	}
	if loader == 0 && d.boot[name] == nil {
		d.boot[name] = c
	}
}

// handles is where the handles of classes are said to lie, above every object. Each class has its mirror's and its loader's.
const (
	handles         target.Address = 1 << 62
	handlesPerClass                = 2
)

func (d *Dump) readHandle(p []byte, a target.Address) error {
	number := (a - handles) / 8
	if _, err := d.ClassAt(number / handlesPerClass); err != nil {
		return err
	}
	c := d.all[number/handlesPerClass-1]
	copy(p, binary.LittleEndian.AppendUint64(nil, uint64([...]target.Address{c.mirror, c.record.Loader}[number%handlesPerClass])))
	return nil
}

func (d *Dump) declareFields() {
	// Some releases list fields backwards. In every one, the first that String declares is its array.
	text := d.boot[heap.StringClass]
	backwards := text != nil && len(text.record.Fields) > 0 && d.text(text.record.Fields[0].Name) != heap.ValueField
	for _, c := range d.all {
		add := func(f hprof.Field, access heap.Access) {
			// A dump does not tell the class that a reference is declared with.
			declared := heap.Descriptor("Ljava/lang/Object;")
			if f.Type != heap.Reference {
				declared = heap.Descriptor(rune(f.Type))
			}
			c.fields = append(c.fields, heap.Field{Name: d.text(f.Name), Type: declared, Access: access, DeclaredIn: &c.Class})
		}
		if c.IsArray() {
			c.record.Fields = nil
		}
		for _, f := range inOrder(c.record.Fields, backwards) {
			add(f, 0)
		}
		for _, f := range inOrder(c.record.Statics, backwards) {
			if name := d.text(f.Name); !isLink(name, f.Type) && !c.IsArray() {
				add(f, heap.AccessStatic)
				c.statics = append(c.statics, f.Value)
			} else if f.Type == heap.Reference {
				c.links = append(c.links, link{strings.Trim(name, "<>"), d.file.IDIn(f.Value)})
			}
		}
		c.links = append(c.links, link{"classLoader", c.record.Loader}, link{"signers", c.record.Signers}, link{"protectionDomain", c.record.ProtectionDomain})
	}
	d.backwards = backwards
}

// isLink tells the statics that a dump makes up. JDK 8 gives one of them a name that Java could declare.
func isLink(name string, t heap.BasicType) bool {
	return strings.HasPrefix(name, "<") || name == "init_lock" && t == heap.Reference
}

func inOrder[T any](list []T, backwards bool) []T {
	if backwards {
		list = slices.Clone(list)
		slices.Reverse(list)
	}
	return list
}

// relateClasses makes up for what a dump does not say: which classes are abstract, and what an array's class extends.
func (d *Dump) relateClasses() {
	type named struct {
		name   string
		loader target.Address
	}
	byName, extended := map[named]*class{}, map[*class]bool{}
	for _, c := range d.all {
		byName[named{c.Name, c.LoaderData}], extended[c.super] = c, true
	}
	arrayOf := map[*class]*class{}
	for _, c := range d.all {
		switch element, isPlain := strings.CutPrefix(c.Name, "[L"); {
		case isPlain:
			if of := byName[named{strings.TrimSuffix(element, ";"), c.LoaderData}]; of != nil {
				arrayOf[of] = c
			}
		case c.IsArray() || c.count != nil || c.Name == heap.MirrorClass:
		case extended[c]:
			c.Access = heap.AccessAbstract
		case c.super != nil && c.super.super == nil && len(c.record.Fields) == 0:
			c.MayBeInterface = true
		}
	}
	// To Java the superclass of String[] is Object. To HotSpot it is Object[], which makes it a subtype.
	for of, c := range arrayOf {
		for of = of.super; of != nil; of = of.super {
			if array := arrayOf[of]; array != nil {
				c.Super = &array.Class
				break
			}
		}
	}
}

// mirrorAround returns the class in whose mirror an address lies, or nil.
func (d *Dump) mirrorAround(a target.Address) *class {
	if i := d.firstMirrorFrom(a + 1); i > 0 && a.Sub(d.byMirror[i-1].mirror) < d.byMirror[i-1].mirrorSize {
		return d.byMirror[i-1]
	}
	return nil
}

func (d *Dump) firstMirrorFrom(a target.Address) int {
	i, _ := slices.BinarySearchFunc(d.byMirror, a, func(c *class, a target.Address) int { return cmp.Compare(c.mirror, a) })
	return i
}
