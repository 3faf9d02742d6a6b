package hotspot

import (
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

type oopMapEntries struct {
	Size   target.Size     `vm:"InstanceKlass"`
	VTable vmstructs.Field `vm:"InstanceKlass::_vtable_len" kind:"integer"`
	ITable vmstructs.Field `vm:"InstanceKlass::_itable_len" kind:"integer"`
	Blocks vmstructs.Field `vm:"InstanceKlass::_nonstatic_oop_map_size" kind:"integer"`
}

// References implements heap.Members. It is the collector's own map, which is quicker to read than the field tables.
func (k *klass) References() ([]uint32, error) {
	if k.ahead != nil {
		return k.ahead.references, nil
	}
	if k.IsArray() {
		return nil, nil
	}
	vm, c, r := k.vm, &k.Class, k.vm.Reader()
	e, word, size := vm.oopMap(r), vm.Format.AddressSize, vm.Format.Oops.Size
	// The map follows the class's method tables. Each block is an offset and a count, 32 bits each.
	at := c.Address.Add(e.Size + word*target.Size(r.Uint(c.Address, e.VTable)+r.Uint(c.Address, e.ITable)))
	var offsets []uint32
	// A damaged class can claim 2 GB. A real one would need 16 superclasses full of fields to pass this.
	const maxReferences = 1 << 20
	most := min(c.InstanceSize/size, maxReferences)
	for _, block := range r.Words(at, r.Limit("blocks of references", r.Int(c.Address, e.Blocks), int(most))) {
		first, count := target.Size(uint32(block)), target.Size(block>>32)
		if first+count*size > c.InstanceSize || target.Size(len(offsets))+count > most {
			r.Corruptf("the references of %s lie outside the object", c.Name)
			break
		}
		for i := range count {
			offsets = append(offsets, uint32(first+i*size))
		}
	}
	return offsets, r.Err()
}

// Archive returns where the classes of the CDS archive lie, loaded or not. It is empty
// without an archive, and before JDK 17.
func (vm *VM) Archive() (target.Range, error) {
	r := vm.Reader()
	e := bind[struct {
		Base vmstructs.Static `vm:"MetaspaceObj::_shared_metaspace_base|MetaspaceObj::_aot_metaspace_base,optional" kind:"pointer"`
		Top  vmstructs.Static `vm:"MetaspaceObj::_shared_metaspace_top|MetaspaceObj::_aot_metaspace_top,optional" kind:"pointer"`
	}](vm, r)
	if !e.Base.Exists() || !e.Top.Exists() {
		return target.Range{}, nil
	}
	return target.Range{Start: r.StaticPointer(e.Base), End: r.StaticPointer(e.Top)}, r.Err()
}
