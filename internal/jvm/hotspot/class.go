package hotspot

import (
	"strings"
	"sync"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Class is a loaded class. Within one look at a VM, equal classes are equal pointers.
type Class struct {
	// Address is that of the Klass, which object headers point to.
	Address target.Address
	// Name is what Class.getName() returns.
	Name string
	// Super is nil for java.lang.Object.
	Super *Class
	// InstanceSize is 0 for arrays. Mirrors and stack chunks are larger than it says.
	InstanceSize target.Size
	// Element is 0 unless this is an array class. The elements start at ArrayBase.
	Element   BasicType
	ArrayBase target.Size
	// Flat is set for an array class whose elements are values themselves, though Element is Reference.
	// Its Super is the class of the same name that Java code sees.
	Flat *Flat
	// Aliases is the other Klasses that the headers of this array class's objects may name, as far as they have been met.
	Aliases []target.Address
	// Value is set for a concrete value class.
	Value bool
	// Access holds the class file's access flags. It is 0 for arrays.
	Access Access
	// Mirror refers to the java.lang.Class object, which holds the static fields.
	Mirror OopSlot
	// Loader refers to the ClassLoader object, which is null for the boot loader.
	Loader OopSlot
	// LoaderData is the address of the ClassLoaderData. It is 0 on JDK 7.
	LoaderData target.Address
	// Dormant is set for a class that lies in the CDS archive but is not loaded.
	// The heap may hold archived objects of it, which Java code cannot see.
	Dormant bool

	fields []Field
	// listing is the last call of Classes that listed this class.
	listing int
}

// IsArray reports whether this is an array class.
func (c *Class) IsArray() bool { return c.Element != 0 }

// SourceName returns the name with arrays written as in Java source: "int[]" for "[I".
func (c *Class) SourceName() string {
	if c.IsArray() {
		return Descriptor(c.Name).SourceName()
	}
	return c.Name
}

// Extends reports whether the class, or one of its superclasses, has this name.
func (c *Class) Extends(name string) bool {
	for ; c != nil; c = c.Super {
		if c.Name == name {
			return true
		}
	}
	return false
}

// Access is the access flags of a class or member, as in a class file.
type Access uint16

// The flags that matter to a layout.
const (
	AccessStatic    Access = 0x0008
	AccessInterface Access = 0x0200
	AccessAbstract  Access = 0x0400
)

// Klass::_layout_helper is an instance's size, or, when negative, describes an array.
const (
	layoutSlowPathBit      = 1
	layoutHeaderShift      = 16
	layoutElementTypeShift = 8
	// The lowest bits are the logarithm of an element's size.
	layoutElementSizeMask = 0x3F
)

// isPrimitiveArray goes by the top two bits of a layout helper. Any other array has only the first.
func isPrimitiveArray(layout int32) bool { return layout>>30 == -1 }

// HotSpot's BasicType enum, as the layout helper holds it. A filler array has an int's.
var elementTypes = [256]BasicType{4: Boolean, 5: Char, 6: Float, 7: Double, 8: Byte, 9: Short, 10: Int, 11: Long}

// maxInheritance bounds a chain of superclasses.
const maxInheritance = 1 << 12

type klassEntries struct {
	Symbol symbolEntries
	Object vmstructs.Static `vm:"vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]|SystemDictionary::_well_known_klasses[SystemDictionary::Object_klass_knum]" kind:"pointer"`
	// On JDK 7 a class is a heap object, and the members lie after its header.
	Header           target.Size     `vm:"klassOopDesc,optional"`
	Name             vmstructs.Field `vm:"Klass::_name" kind:"pointer"`
	Super            vmstructs.Field `vm:"Klass::_super" kind:"pointer"`
	Layout           vmstructs.Field `vm:"Klass::_layout_helper" kind:"integer"`
	PrimarySupers    vmstructs.Field `vm:"Klass::_primary_supers[0]" kind:"pointer"`
	SecondaryCache   vmstructs.Field `vm:"Klass::_secondary_super_cache" kind:"pointer"`
	SuperCheckOffset vmstructs.Field `vm:"Klass::_super_check_offset" kind:"integer"`
	Access           vmstructs.Field `vm:"InstanceKlass::_access_flags|Klass::_access_flags" kind:"integer"`
	Mirror           vmstructs.Field `vm:"Klass::_java_mirror" kind:"pointer|handle"`
	Subclass         vmstructs.Field `vm:"Klass::_subklass" kind:"pointer"`
	NextSibling      vmstructs.Field `vm:"Klass::_next_sibling" kind:"pointer"`
	Arrays           vmstructs.Field `vm:"InstanceKlass::_array_klasses|instanceKlass::_array_klasses" kind:"pointer"`
	HigherDimension  vmstructs.Field `vm:"ArrayKlass::_higher_dimension|arrayKlass::_higher_dimension" kind:"pointer"`
	BottomClass      vmstructs.Field `vm:"ObjArrayKlass::_bottom_klass|objArrayKlass::_bottom_klass" kind:"pointer"`
	LoaderData       vmstructs.Field `vm:"InstanceKlass::_class_loader_data,optional" kind:"pointer"`
	// Loader is in the ClassLoaderData, or on JDK 7 in the class.
	Loader    vmstructs.Field `vm:"ClassLoaderData::_class_loader|instanceKlass::_class_loader" kind:"pointer|handle"`
	Anonymous anonymousEntries
	Values    valueEntries
}

type classCache struct {
	sync.Mutex
	byAddress map[target.Address]*Class
	listings  int
	methods   map[target.Address]*Method
}

// ClassAt decodes the Klass at an address. It checks the structure, so a wild pointer is an
// error; only LoadedKlasses can tell a class that was freed a moment ago.
func (vm *VM) ClassAt(klass target.Address) (*Class, error) {
	e, err := vm.klass()
	if err != nil {
		return nil, err
	}
	vm.classes.Lock()
	defer vm.classes.Unlock()
	r := vm.Reader()
	class := vm.class(r, e, klass, 0)
	return class, r.Err()
}

// class returns nil once r has failed. The caller holds the cache's lock.
func (vm *VM) class(r *vmstructs.Reader, e *klassEntries, klass target.Address, depth int) *Class {
	if c := vm.classes.byAddress[klass]; c != nil {
		return c
	}
	if depth > maxInheritance || !e.isKlass(r, klass) {
		r.Corruptf("%v is not a class", klass)
		return nil
	}
	members := klass.Add(e.Header)
	c := &Class{Address: klass, Mirror: slot(r, e.Mirror.In(members), vm.mirrorIsHandle)}
	if super := r.Pointer(members, e.Super); super != 0 {
		c.Super = vm.class(r, e, super, depth+1)
	}
	symbol := e.Symbol.text(r, r.Pointer(members, e.Name))
	switch layout := int32(r.Int(members, e.Layout)); {
	case layout >= 0:
		c.InstanceSize, c.Access = target.Size(layout&^layoutSlowPathBit), Access(r.Uint(members, e.Access))
		c.Name = javaName(symbol) + vm.anonymousSuffix(r, e, c)
		c.Value = e.Values.is(r, klass, e.Values.ValueKind)
		vm.findLoader(r, e, c)
	case e.Values.is(r, klass, e.Values.ReferenceArray):
		// Such a refinement differs in nothing that can be seen from the class that it refines.
		if c.Super == nil || c.Super.Name != javaName(symbol) {
			r.Corruptf("the array class at %v refines no other", klass)
			return nil
		}
		c.Super.Aliases, vm.classes.byAddress[klass] = append(c.Super.Aliases, klass), c.Super
		return c.Super
	case !isPrimitiveArray(layout):
		c.Element, c.ArrayBase, c.Name = Reference, target.Size(uint8(layout>>layoutHeaderShift)), javaName(symbol)
		if bottom := vm.class(r, e, r.Pointer(members, e.BottomClass), depth+1); bottom != nil {
			c.Loader, c.LoaderData, c.Dormant = bottom.Loader, bottom.LoaderData, bottom.Dormant
		}
		if e.Values.is(r, klass, e.Values.FlatArray) {
			c.Flat = vm.flatElement(r, e, klass, 1<<(layout&layoutElementSizeMask), depth)
		}
	default:
		c.Element, c.ArrayBase = elementTypes[uint8(layout>>layoutElementTypeShift)], target.Size(uint8(layout>>layoutHeaderShift))
		c.Name = strings.ReplaceAll(symbol, "/", ".")
	}
	c.Dormant = c.Dormant || c.Mirror == 0
	if max(c.InstanceSize, c.ArrayBase) < vm.Format.HeaderSize || c.InstanceSize%vm.Format.Alignment != 0 || c.InstanceSize == 0 && c.Element == 0 {
		r.Corruptf("the class at %v has no valid size", klass)
	}
	if c.IsArray() && c.Name == "" {
		r.Corruptf("the array class at %v has no name", klass)
	}
	if r.Err() != nil {
		return nil
	}
	vm.classes.byAddress[klass] = c
	return c
}

// isKlass checks the table that HotSpot uses for subtype tests. It starts with Object, and
// _super_check_offset leads to the class itself unless that is a secondary supertype.
func (e *klassEntries) isKlass(r *vmstructs.Reader, klass target.Address) bool {
	members := klass.Add(e.Header)
	if klass == 0 || klass%4 != 0 || r.Pointer(members, e.PrimarySupers) != r.StaticPointer(e.Object) {
		return false
	}
	const primarySuperLimit = 8
	check := klass.Add(target.Size(r.Uint(members, e.SuperCheckOffset)))
	return check == e.SecondaryCache.In(members) ||
		check.Sub(e.PrimarySupers.In(members)) < primarySuperLimit*e.PrimarySupers.Width && r.PointerAt(check) == klass
}

func (vm *VM) findLoader(r *vmstructs.Reader, e *klassEntries, c *Class) {
	if !e.LoaderData.Exists() {
		c.Loader = OopSlot(e.Loader.In(c.Address.Add(e.Header)))
		return
	}
	if c.LoaderData = r.Pointer(c.Address, e.LoaderData); c.LoaderData == 0 {
		c.Dormant = true
		return
	}
	c.Loader = slot(r, e.Loader.In(c.LoaderData), vm.loaderIsHandle)
}
