package hotspot

import (
	"strings"
	"sync"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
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
var elementTypes = [256]heap.BasicType{4: heap.Boolean, 5: heap.Char, 6: heap.Float, 7: heap.Double, 8: heap.Byte, 9: heap.Short, 10: heap.Int, 11: heap.Long}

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
	byAddress map[target.Address]*heap.Class
	listings  int
	methods   map[target.Address]*Method
}

// ClassAt decodes the Klass at an address. It checks the structure, so a wild pointer is an
// error; only LoadedKlasses can tell a class that was freed a moment ago.
func (vm *VM) ClassAt(klass target.Address) (*heap.Class, error) {
	vm.classes.Lock()
	defer vm.classes.Unlock()
	r := vm.Reader()
	class := vm.class(r, vm.klass(r), klass, 0)
	return class, r.Err()
}

// class returns nil once r has failed. The caller holds the cache's lock.
func (vm *VM) class(r *vmstructs.Reader, e *klassEntries, klass target.Address, depth int) *heap.Class {
	if c := vm.classes.byAddress[klass]; c != nil {
		return c
	}
	if depth > maxInheritance || !e.isKlass(r, klass) {
		r.Corruptf("%v is not a class", klass)
		return nil
	}
	members := klass.Add(e.Header)
	c := vm.newClass(klass)
	c.Mirror = slot(r, e.Mirror.In(members), vm.mirrorIsHandle)
	if super := r.Pointer(members, e.Super); super != 0 {
		c.Super = vm.class(r, e, super, depth+1)
	}
	symbol := e.Symbol.text(r, vm.symbols, r.Pointer(members, e.Name))
	switch layout := int32(r.Int(members, e.Layout)); {
	case layout >= 0:
		c.InstanceSize, c.Access = target.Size(layout&^layoutSlowPathBit), heap.Access(r.Uint(members, e.Access))
		c.Name = JavaName(symbol) + vm.anonymousSuffix(r, e, c)
		c.Value = e.Values.is(r, klass, e.Values.ValueKind)
		vm.findLoader(r, e, c)
	case e.Values.is(r, klass, e.Values.ReferenceArray):
		// Such a refinement differs in nothing that can be seen from the class that it refines.
		if c.Super == nil || c.Super.Name != JavaName(symbol) {
			r.Corruptf("the array class at %v refines no other", klass)
			return nil
		}
		c.Super.Aliases, vm.classes.byAddress[klass] = append(c.Super.Aliases, klass), c.Super
		return c.Super
	case !isPrimitiveArray(layout):
		c.Element, c.ArrayBase, c.Name = heap.Reference, target.Size(uint8(layout>>layoutHeaderShift)), JavaName(symbol)
		if bottom := vm.class(r, e, r.Pointer(members, e.BottomClass), depth+1); bottom != nil {
			c.Loader, c.LoaderData, c.NotLoaded = bottom.Loader, bottom.LoaderData, bottom.NotLoaded
		}
		if e.Values.is(r, klass, e.Values.FlatArray) {
			c.Flat = vm.flatElement(r, e, klass, 1<<(layout&layoutElementSizeMask), depth)
		}
	default:
		c.Element, c.ArrayBase = elementTypes[uint8(layout>>layoutElementTypeShift)], target.Size(uint8(layout>>layoutHeaderShift))
		c.Name = strings.ReplaceAll(symbol, "/", ".")
	}
	c.NotLoaded = c.NotLoaded || c.Mirror == 0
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

func (vm *VM) findLoader(r *vmstructs.Reader, e *klassEntries, c *heap.Class) {
	if !e.LoaderData.Exists() {
		c.Loader = heap.Handle(e.Loader.In(c.Address.Add(e.Header)))
		return
	}
	if c.LoaderData = r.Pointer(c.Address, e.LoaderData); c.LoaderData == 0 {
		c.NotLoaded = true
		return
	}
	c.Loader = slot(r, e.Loader.In(c.LoaderData), vm.loaderIsHandle)
}
