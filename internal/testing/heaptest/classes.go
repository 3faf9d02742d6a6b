package heaptest

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

const objectClass = "java.lang.Object"

var mirrorFields = []string{"classLoader", "injected klass:J", "injected array_klass:J", "injected oop_size:I", "injected static_oop_field_count:I"}

// Loader defines classes. Only the boot loader is a root.
type Loader struct {
	// Object is the ClassLoader, and 0 for the boot loader.
	Object target.Address

	b      *Builder
	data   target.Address
	handle heap.Handle
	holds  []target.Address
}

// members implements heap.Members.
type members struct {
	fields []heap.Field
	// references has the inherited ones too.
	references []heap.Field
	methods    []heap.Method
	interfaces []target.Address
	loader     *Loader
	mirror     target.Address
}

func (m *members) Fields() ([]heap.Field, error)         { return m.fields, nil }
func (m *members) Methods() ([]heap.Method, error)       { return m.methods, nil }
func (m *members) Interfaces() ([]target.Address, error) { return m.interfaces, nil }

func (m *members) References() (offsets []uint32, _ error) {
	for _, f := range m.references {
		offsets = append(offsets, uint32(f.Offset))
	}
	return offsets, nil
}

// Loader makes a class loader with a name.
func (b *Builder) Loader(name string) *Loader {
	l := b.addLoader(b.New(heap.LoaderClass, b.String(name)))
	b.At(b.SetBits(l.Object, "loader_data", int64(l.data))).data = l
	l.Constant(l.Object)
	return l
}

func (b *Builder) addLoader(object target.Address) *Loader {
	l := &Loader{Object: object, b: b, data: loaderBase.Add(target.Size(len(b.loaders)) * wordSize), handle: b.handle(object)}
	b.loaders = append(b.loaders, l)
	return l
}

func (b *Builder) handle(to target.Address) heap.Handle {
	b.handles = binary.LittleEndian.AppendUint64(b.handles, uint64(to))
	return heap.Handle(handleBase.Add(target.Size(len(b.handles)) - wordSize))
}

// Constant keeps an object alive for as long as the loader's classes are.
func (l *Loader) Constant(a target.Address) { l.holds = append(l.holds, a) }

// Class defines a class in the boot loader.
func (b *Builder) Class(name string, parts ...string) *heap.Class {
	return b.loaders[0].Class(name, parts...)
}

// Class defines a class. Each part is a reference field such as "next", a primitive one such as "size:I",
// either of them after "static", or one of "extends NAME", "implements NAME", "method size()I", "interface" and "abstract".
func (l *Loader) Class(name string, parts ...string) *heap.Class {
	super := objectClass
	for _, part := range parts {
		if named, found := strings.CutPrefix(part, "extends "); found {
			super = named
		}
	}
	c := l.layOut(name, l.b.Named(super), parts)
	l.addMirror(c)
	return c
}

// Named returns the last class that was defined with a name, or loads an array class or one of the JDK.
func (b *Builder) Named(name string) *heap.Class {
	if c := b.loaded(name); c != nil {
		return c
	}
	if strings.HasPrefix(name, "[") {
		c := b.Class(name)
		c.InstanceSize, c.Element = 0, heap.Descriptor(name[1:]).Basic()
		c.ArrayBase = b.Format.ArrayBase(c.Element)
		return c
	}
	parts, known := jdk[name]
	if !known {
		panic("no class " + name)
	}
	if name == heap.StringClass && b.Release < compactStrings {
		parts = slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "coder:B" })
	}
	return b.Class(name, parts...)
}

func (b *Builder) loaded(name string) *heap.Class {
	for _, c := range slices.Backward(b.classes) {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// layOut puts the instance fields in the order in which they are declared.
func (l *Loader) layOut(name string, super *heap.Class, parts []string) *heap.Class {
	b, m := l.b, &members{loader: l}
	c := &heap.Class{Name: name, Super: super, InstanceSize: b.Format.HeaderSize, Loader: l.handle, LoaderData: l.data, Members: m}
	if super != nil {
		inherited := super.Members.(*members)
		m.references, m.interfaces = slices.Clone(inherited.references), slices.Clone(inherited.interfaces)
		for _, f := range must(super.InstanceFields()) {
			c.InstanceSize = f.Offset + b.Format.FieldSize(f)
		}
	}
	for _, part := range parts {
		switch word, rest, _ := strings.Cut(part, " "); word {
		case "extends":
		case "interface":
			c.Access |= heap.AccessInterface
		case "abstract":
			c.Access |= heap.AccessAbstract
		case "implements":
			m.interfaces = append(m.interfaces, b.Named(rest).Address)
		case "method":
			at := strings.IndexByte(rest, '(')
			m.methods = append(m.methods, heap.Method{Name: rest[:at], Signature: rest[at:]})
		default:
			name, t, _ := strings.Cut(cmp.Or(rest, word), ":")
			f := heap.Field{Name: name, Type: heap.Descriptor(cmp.Or(t, "Ljava/lang/Object;")), Injected: word == "injected", DeclaredIn: c}
			if word == "static" {
				f.Access = heap.AccessStatic
			} else if c.InstanceSize = b.place(&f, c.InstanceSize); f.Type.Basic() == heap.Reference {
				m.references = append(m.references, f)
			}
			m.fields = append(m.fields, f)
		}
	}
	b.classes = append(b.classes, c)
	c.InstanceSize, c.Address = c.InstanceSize.AlignUp(b.Format.Alignment), classBase.Add(target.Size(len(b.classes))<<classShift)
	return c
}

func (b *Builder) place(f *heap.Field, from target.Size) (end target.Size) {
	size := b.Format.FieldSize(*f)
	f.Offset = from.AlignUp(size)
	return f.Offset + size
}

// addMirror lays out the static fields, of which the references come first.
func (l *Loader) addMirror(c *heap.Class) {
	b, m, mirrorClass := l.b, c.Members.(*members), l.b.Named(heap.MirrorClass)
	end, references := mirrorClass.InstanceSize, 0
	for i, f := range m.fields {
		if f.IsStatic() && f.Type.Basic() == heap.Reference {
			end, references = b.place(&m.fields[i], end), references+1
		}
	}
	for i, f := range m.fields {
		if f.IsStatic() && f.Type.Basic() != heap.Reference {
			end = b.place(&m.fields[i], end)
		}
	}
	o := b.allocate(mirrorClass, end)
	b.Set(o.Address, "classLoader", l.Object)
	b.SetBits(o.Address, "klass", int64(c.Address))
	b.SetBits(o.Address, "oop_size", int64(o.Size/wordSize))
	b.SetBits(o.Address, "static_oop_field_count", int64(references))
	o.Mirrors, o.data, m.mirror, c.Mirror = c, l, o.Address, b.handle(o.Address)
	l.Constant(o.Address)
}

// Mirror returns the java.lang.Class of a class.
func Mirror(c *heap.Class) target.Address { return c.Members.(*members).mirror }
