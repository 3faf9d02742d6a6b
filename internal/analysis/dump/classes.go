package dump

import (
	"math"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/target"
)

// class is a class that is in the dump.
type class struct {
	*heap.Class
	id     target.Address
	serial uint32
	super  *class
	// mirror is null while the class is being loaded. The id is then the address of the Klass.
	mirror         heap.Object
	instanceFields []heap.Field
	// fieldBytes is the size in the file of an instance's fields, inherited ones too.
	fieldBytes int
	// links is the references that no static field holds.
	links []link
}

// link is a reference that is written as a static field with a name that Java cannot declare.
// Without it, an analyser would take what only the JVM holds for garbage.
type link struct {
	name string
	to   target.Address
}

func (d *dump) readFields() (err error) {
	d.fields = make(map[*heap.Class][]heap.Field, len(d.index.Tallies()))
	for _, tally := range d.index.Tallies() {
		if d.fields[tally.Class], err = tally.Class.Fields(); err != nil {
			return err
		}
	}
	return nil
}

func (d *dump) chooseClasses() {
	d.byClass = map[*heap.Class]*class{}
	tallies := d.index.Tallies()
	for _, tally := range tallies {
		if d.index.Behind(tally.Class.Mirror) != 0 {
			d.include(tally.Class)
		}
	}
	d.plans = make([]plan, len(tallies))
	for i, tally := range tallies {
		if c := tally.Class; c.IsArray() && c.Element != heap.Reference {
			// Their records name no class.
			d.plans[i] = d.planFor(&class{Class: c})
		} else if tally.Instances > 0 {
			d.plans[i] = d.planFor(d.include(tally.Class))
		}
	}
}

func (d *dump) include(of *heap.Class) *class {
	if of == nil || d.byClass[of] != nil {
		return d.byClass[of]
	}
	c := &class{Class: of, id: of.Address}
	super := of.Super
	// To HotSpot the superclass of String[] is Object[]. To Java it is Object.
	for super != nil && super.IsArray() {
		super = super.Super
	}
	if c.super = d.include(super); c.super != nil {
		c.fieldBytes = c.super.fieldBytes
	}
	if mirror, found := d.index.Object(d.index.Behind(of.Mirror)); found && mirror.Mirrors() == of.Address {
		c.id, c.mirror = mirror.Address, mirror
	}
	for _, f := range d.fields[of] {
		if !f.IsStatic() && !f.Injected {
			c.instanceFields = append(c.instanceFields, f)
			c.fieldBytes += sizeOf(f.Type.Basic())
		}
	}
	d.classes = append(d.classes, c)
	c.serial, d.byClass[of] = uint32(len(d.classes)), c
	return c
}

// internalName returns the class's name as the JVM's symbol has it.
func (d *dump) internalName(c *class) string {
	// Java adds a slash and a number to the name of a hidden class, whose symbol has a plus there,
	// and to that of a VM-anonymous one, whose symbol has neither.
	name, number, found := strings.Cut(c.Name, "/")
	if found && d.index.Release >= sinceHiddenClasses {
		name += "+" + number
	}
	return strings.ReplaceAll(name, ".", "/")
}

const sinceHiddenClasses = 15

func (d *dump) describeClasses() {
	d.linkClasses()
	for _, c := range d.classes {
		name := d.text(d.internalName(c))
		d.head = d.head.record(hprof.TagLoadClass, 2*(4+idSize)).u4(c.serial).id(c.id).u4(noTrace).u8(name)
		d.tables.add(d.classRecord(c))
	}
}

// linkClasses gives each class what its mirror's own fields and its constant pool hold.
// What else a loader's data holds goes to one of its classes, or becomes a root if it is never unloaded.
func (d *dump) linkClasses() {
	linked, owners := map[target.Address]bool{}, map[target.Address]*class{}
	for _, c := range d.classes {
		if c.mirror.IsNull() {
			continue
		}
		add := func(name string, to target.Address) {
			if to != 0 {
				c.links, linked[to] = append(c.links, link{"<" + name + ">", to}), true
			}
		}
		linked[c.id], linked[d.index.Behind(c.Loader)] = true, true
		add("resolved_references", d.index.Behind(d.Resolved[c.Class]))
		for _, f := range d.fields[c.mirror.Class] {
			if !f.IsStatic() && f.Type.Basic() == heap.Reference && f.Name != "classLoader" {
				add(f.Name, d.index.Reference(c.mirror.Bytes()[f.Offset:]))
			}
		}
		// A loader lists its classes in a Java field, but not the hidden ones.
		if owner := owners[c.LoaderData]; !c.IsArray() && (owner == nil || strings.Contains(owner.Name, "/")) {
			owners[c.LoaderData] = c
		}
	}
	for _, loader := range d.index.Loaders() {
		for _, a := range loader.Holds {
			switch owner := owners[loader.Address]; {
			case linked[a]:
			case !loader.Permanent && owner == nil && d.index.At(a).Class.Extends(heap.LoaderClass):
				// A loader that has no class yet is kept by what refers to it, like any object.
			case loader.Permanent || owner == nil || len(owner.links)+len(d.fields[owner.Class]) >= math.MaxUint16:
				d.tables.add(buffer{hprof.TagRootUnknown}.id(a))
			default:
				owner.links = append(owner.links, link{"<loader_data>", a})
			}
		}
	}
}

func (c *class) linkTo(names ...string) target.Address {
	for _, l := range c.links {
		if slices.Contains(names, l.name) {
			return l.to
		}
	}
	return 0
}

func (d *dump) classRecord(c *class) buffer {
	var super target.Address
	if c.super != nil {
		super = c.super.id
	}
	const reserved, constants = 0, 0
	out := buffer{hprof.TagClass}.id(c.id).u4(noTrace).id(super).id(d.index.Behind(c.Loader)).
		id(c.linkTo("<signers>")).id(c.linkTo("<protection_domain>", "<protectionDomain>")).
		id(reserved).id(reserved).u4(uint32(c.fieldBytes)).u2(constants)

	var statics buffer
	count := 0
	for _, f := range d.fields[c.Class] {
		t := f.Type.Basic()
		if f.IsStatic() && !f.Injected && f.Offset+d.index.Format.SizeOf(t) <= c.mirror.Size {
			statics = d.values(statics.u8(d.text(f.Name)).u1(hprof.Types[t].Code), c.mirror.Bytes(), slotOf(f))
			count++
		}
	}
	for _, l := range c.links[:min(len(c.links), max(0, math.MaxUint16-count))] {
		statics = statics.u8(d.text(l.name)).u1(hprof.Types[heap.Reference].Code).id(l.to)
		count++
	}
	out = append(out.u2(uint16(count)), statics...).u2(uint16(len(c.instanceFields)))
	for _, f := range c.instanceFields {
		out = out.u8(d.text(f.Name)).u1(hprof.Types[f.Type.Basic()].Code)
	}
	return out
}
