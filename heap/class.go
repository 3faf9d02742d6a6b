package heap

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// The classes that the JVM treats in ways of their own.
const (
	// MirrorClass is that of the objects which stand for classes, and hold their static fields.
	MirrorClass = "java.lang.Class"
	// ChunkClass holds frames of a virtual thread, and ContinuationClass the chunks of one stack.
	ChunkClass         = "jdk.internal.vm.StackChunk"
	ContinuationClass  = "jdk.internal.vm.Continuation"
	LoaderClass        = "java.lang.ClassLoader"
	ThreadClass        = "java.lang.Thread"
	VirtualThreadClass = "java.lang.VirtualThread"
	StringClass        = "java.lang.String"
)

// Class is a loaded class.
type Class struct {
	// shape is filled in by NewGraph. It comes first, since the hot loops read little else.
	shape

	// InstanceSize is 0 for arrays. Mirrors and stack chunks are larger than it says.
	InstanceSize target.Size
	// Element is 0 unless this is an array class. The elements start at ArrayBase.
	Element   BasicType
	ArrayBase target.Size
	// Address is what object headers point to: in HotSpot, the Klass.
	Address target.Address
	// Name is what Class.getName() returns.
	Name string
	// Super is nil for java.lang.Object.
	Super *Class
	// Flat is set for an array class whose elements are values themselves, though Element is Reference.
	// Its Super is the class of the same name that Java code sees.
	Flat *Flat
	// Aliases is the other addresses that the headers of this array class's objects may name, as far as they have been met.
	Aliases []target.Address
	// Value is set for a concrete value class.
	Value bool
	// Access holds the class file's access flags. It is 0 for arrays.
	Access Access
	// Mirror refers to the java.lang.Class object, and Loader to the ClassLoader, which is null for the boot loader.
	Mirror, Loader Handle
	// LoaderData tells apart the sets of classes that are unloaded together. It is 0 on JDK 7.
	LoaderData target.Address
	// NotLoaded is set for a class that lies in the CDS archive but is not loaded.
	// The heap may hold archived objects of it, which Java code cannot see.
	NotLoaded bool

	// MayBeInterface is set by a source that does not know interfaces, where it cannot rule one out.
	MayBeInterface bool

	Members
}

// Members is the part of a class that its source may read only when asked. The caller must not change the slices.
type Members interface {
	// Fields lists the fields that the class itself declares, static ones too, in the order of its class file.
	Fields() ([]Field, error)
	// Methods lists the methods that the class itself declares.
	Methods() ([]Method, error)
	// Interfaces lists every interface, inherited ones too, and for an array class the arrays of its element's interfaces.
	Interfaces() ([]target.Address, error)
	// References returns where an instance holds references, inherited ones included.
	// It may leave out the fields of java.lang.ref.Reference that the collector manages.
	References() ([]uint32, error)
}

// Field is a Java field, or one that the JVM injected and reflection hides.
type Field struct {
	Name string
	Type Descriptor
	// Offset counts from the start of the object, or, for a static field, of the mirror.
	Offset     target.Size
	Access     Access
	Injected   bool
	DeclaredIn *Class
	// Flat is set where the field holds a value itself, though its Type is that of a reference.
	Flat *Flat
}

// IsStatic reports whether the field is in the class's mirror.
func (f Field) IsStatic() bool { return f.Access&AccessStatic != 0 }

// Method is a method as its class declares it.
type Method struct {
	Name, Signature string
	Access          Access
}

// Access is the access flags of a class or member, as in a class file.
type Access uint16

// The flags that are of use here. AccessBridge marks a method that a compiler wrote to call another.
const (
	AccessStatic    Access = 0x0008
	AccessBridge    Access = 0x0040
	AccessNative    Access = 0x0100
	AccessInterface Access = 0x0200
	AccessAbstract  Access = 0x0400
)

// IsArray reports whether this is an array class.
func (c *Class) IsArray() bool { return c.Element != 0 }

// IsAbstract reports whether the class is an interface or abstract, and so has no instances of its own.
func (c *Class) IsAbstract() bool { return c.Access&(AccessInterface|AccessAbstract) != 0 }

// SourceName returns the name with arrays written as in Java source: "int[]" for "[I".
func (c *Class) SourceName() string { return SourceName(c.Name) }

// SourceName is the Class's method of that name, for what Class.getName() returns.
func SourceName(class string) string {
	if strings.HasPrefix(class, "[") {
		return Descriptor(class).SourceName()
	}
	return class
}

// Ancestor returns the class itself or the superclass that has a name, or nil.
func (c *Class) Ancestor(name string) *Class {
	for c != nil && c.Name != name {
		c = c.Super
	}
	return c
}

// Extends reports whether the class, or one of its superclasses, has this name.
func (c *Class) Extends(name string) bool { return c.Ancestor(name) != nil }

// InstanceFields lists the non-static fields of an object of this class, superclasses first.
func (c *Class) InstanceFields() ([]Field, error) {
	if c == nil {
		return nil, nil
	}
	fields, err := c.Super.InstanceFields()
	if err != nil {
		return nil, err
	}
	own, err := c.Fields()
	for _, f := range own {
		if !f.IsStatic() {
			fields = append(fields, f)
		}
	}
	return fields, err
}

// Field finds a field, static or not, in the class or the nearest superclass that declares it.
func (c *Class) Field(name string) (Field, error) {
	for owner := c; owner != nil; owner = owner.Super {
		fields, err := owner.Fields()
		if err != nil {
			return Field{}, err
		}
		for i := range fields {
			if fields[i].Name == name {
				return fields[i], nil
			}
		}
	}
	return Field{}, target.Errorf(ErrNoSuch, "%s has no field %s", c.SourceName(), name)
}

// Has reports whether the class or a superclass has a field of this name.
func (c *Class) Has(name string) bool {
	_, err := c.Field(name)
	return err == nil
}

// Offsets finds where the instances of a class keep some fields, for a loop that has no time to look them up.
type Offsets struct {
	// Of is where the search for a name starts.
	Of *Class
	// Err is the first failure.
	Err error
}

// Find returns the offset of a field, or 0 for the name "". A field that is found lies inside each instance.
func (o *Offsets) Find(name string, want BasicType) target.Size {
	if name == "" {
		return 0
	}
	f, err := o.Of.Field(name)
	if err == nil && (f.Type.Basic() != want || f.IsStatic() || f.Flat != nil || f.Offset == 0) {
		err = target.Errorf(target.ErrCorrupt, "%s.%s is no %v inside its object", o.Of.Name, name, want)
	}
	o.Err = cmp.Or(o.Err, err)
	return f.Offset
}

// Subtypes returns the set of the loaded classes whose instances are instances of one of the given ones, but are not among them.
func (h *Heap) Subtypes(of []*Class) (map[*Class]bool, error) {
	classes, err := h.Classes()
	if err != nil {
		return nil, err
	}
	given, indirect := map[target.Address]bool{}, false
	for _, c := range of {
		if c.MayBeInterface {
			return nil, target.Errorf(target.ErrUnsupported, "%s has no instances, unless it is an interface: "+
				"a heap dump does not say which classes implement one, so name a class that does", c.Name)
		}
		given[c.Address], indirect = true, indirect || c.Access&AccessInterface != 0 || c.Element == Reference
	}
	subtypes := map[*Class]bool{}
	for _, c := range classes {
		found := false
		for super := c.Super; super != nil && !found; super = super.Super {
			found = given[super.Address]
		}
		if indirect && !found {
			interfaces, err := c.Interfaces()
			if err != nil {
				return nil, err
			}
			found = slices.ContainsFunc(interfaces, func(a target.Address) bool { return given[a] })
		}
		if found && !given[c.Address] {
			subtypes[c] = true
		}
	}
	return subtypes, nil
}
