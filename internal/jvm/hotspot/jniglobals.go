package hotspot

import (
	"math/bits"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// JNIReferences counts the global references of JNI, as the last line of a thread dump does.
// Old releases count the weak ones among the strong, and weak is -1.
func (vm *VM) JNIReferences() (strong, weak int, err error) {
	r := vm.Reader()
	e := bind[rootEntries](vm, r)
	if vm.Tables.TypeOf("JNIHandles::_global_handles") == "JNIHandleBlock*" {
		// A free slot links to the next, and one that was just deleted names a marker object.
		var deleted target.Address
		if marker := vm.Tables.Static("JNIHandles::_deleted_handle"); marker.Exists() {
			deleted = r.StaticPointer(marker)
		}
		for _, word := range append(e.Block.handles(r, r.StaticPointer(e.Global)), e.Block.handles(r, r.StaticPointer(e.WeakGlobal))...) {
			if a := target.Address(word); a != deleted && vm.Reserved.Contains(a) {
				strong++
			}
		}
		return strong, -1, r.Err()
	}
	count := func(storage vmstructs.Static) (n int) {
		list := r.PointerAt(r.StaticPointer(storage) + storageBlocks)
		for i := range r.Limit("blocks of references", r.IntAt(list+blockListCount, 8), maxStorageBlocks) {
			n += bits.OnesCount64(r.UintAt(wordAt(r.Element(list+blockListItems, i), blockUsedBits), 8))
		}
		return n
	}
	strong, weak = count(e.Global), count(e.WeakGlobal)
	return strong, weak, r.Err()
}
