package hotspot

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/vmstructs"
)

type resolvedEntries struct {
	Pool vmstructs.Field `vm:"InstanceKlass::_constants" kind:"pointer"`
	// The handle is in the pool up to JDK 9, and then in its cache.
	InPool  vmstructs.Field `vm:"ConstantPool::_resolved_references,optional" kind:"handle"`
	Cache   vmstructs.Field `vm:"ConstantPool::_cache,optional" kind:"pointer"`
	InCache vmstructs.Field `vm:"ConstantPoolCache::_resolved_references,optional" kind:"handle"`
}

// ResolvedReferences returns, for each class, the handle of the array of objects that its constant pool
// has resolved: strings, method handles and call sites. It is 0 where there is none.
func (vm *VM) ResolvedReferences(classes []*heap.Class) (map[*heap.Class]heap.Handle, error) {
	r := vm.Reader()
	e := bind[resolvedEntries](vm, r)
	slots := make(map[*heap.Class]heap.Handle, len(classes))
	for _, c := range classes {
		if c.IsArray() {
			continue
		}
		if pool := r.Pointer(c.Address, e.Pool); e.InPool.Exists() {
			slots[c] = heap.Handle(r.PointerAt(e.InPool.In(pool)))
		} else if e.Cache.Exists() && e.InCache.Exists() {
			if cache := r.Pointer(pool, e.Cache); cache != 0 {
				slots[c] = heap.Handle(r.PointerAt(e.InCache.In(cache)))
			}
		}
	}
	return slots, r.Err()
}
