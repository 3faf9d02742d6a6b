package hotspot

import (
	"iter"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// A ClassLoaderData keeps its references in a list of chunks that HotSpot does not export. These
// offsets hold for JDK 8 to 25. The list's head is found by a slot that must lie in it.
const (
	slotsPerChunk = 32
	chunkCount    = 256
	chunkNext     = 264
	maxChunks     = 1 << 20
)

type loaderDataEntries struct {
	Size   target.Size     `vm:"ClassLoaderData"`
	Loader vmstructs.Field `vm:"ClassLoaderData::_class_loader" kind:"pointer|handle"`
	Pool   vmstructs.Field `vm:"InstanceKlass::_constants" kind:"pointer"`
	// Exported only where mirrors are not kept in the chunks.
	Resolved vmstructs.Field `vm:"ConstantPool::_resolved_references,optional" kind:"handle"`
}

// Loaders reads the loader data of the given classes, which Classes has listed.
func (vm *VM) Loaders(classes []*heap.Class) ([]heap.LoaderRoots, error) {
	r := vm.Reader()
	e := bind[loaderDataEntries](vm, r)
	if r.Err() != nil || len(classes) == 0 {
		return nil, r.Err()
	}
	boot := classes[0].LoaderData
	head := vm.findChunkList(r, e, classes)

	var loaders []heap.LoaderRoots
	index := map[target.Address]int{}
	for _, class := range classes {
		data := class.LoaderData
		if data == 0 {
			data = boot
		}
		i, known := index[data]
		if !known {
			i, index[data] = len(loaders), len(loaders)
			loader := heap.LoaderRoots{Address: data, Permanent: data == boot || !vm.BoolFlag("ClassUnloading")}
			for chunk := range chunks(r, r.PointerAt(data.Add(head))) {
				loader.References = append(loader.References, r.Words(chunk, r.Limit("loader references", r.IntAt(chunk+chunkCount, 4), slotsPerChunk))...)
			}
			// Where the loader is a plain oop, the next word is the array of the other loaders that it keeps alive.
			if !vm.loaderIsHandle {
				loader.References = append(loader.References, r.Words(e.Loader.In(data), 2)...)
			}
			loaders = append(loaders, loader)
		}
		if !vm.mirrorIsHandle {
			loaders[i].References = append(loaders[i].References, uint64(r.PointerAt(target.Address(class.Mirror))))
		}
	}
	return loaders, r.Err()
}

func chunks(r *vmstructs.Reader, first target.Address) iter.Seq[target.Address] {
	return r.List("chunks of loader references", first, vmstructs.Field{Offset: chunkNext, Width: 8}, maxChunks)
}

// findChunkList returns the offset of the list's head in a ClassLoaderData.
func (vm *VM) findChunkList(r *vmstructs.Reader, e loaderDataEntries, classes []*heap.Class) target.Size {
	object := classes[0]
	slot := target.Address(object.Mirror)
	for i := 0; !vm.mirrorIsHandle && i < len(classes); i++ {
		// This class has string constants, so it has resolved references.
		if c := classes[i]; c.Name == "java.lang.System" && c.LoaderData == object.LoaderData {
			slot = r.Pointer(r.Pointer(c.Address, e.Pool), e.Resolved)
		}
	}
	const maxSize = 1024
	for at := target.Size(0); at < min(e.Size, maxSize); at += 8 {
		side := vm.Reader()
		for chunk := range chunks(side, r.PointerAt(object.LoaderData.Add(at))) {
			count := side.IntAt(chunk+chunkCount, 4)
			if count <= 0 || count > slotsPerChunk {
				break
			}
			if slot.Sub(chunk) < target.Size(count)*8 {
				return at
			}
		}
	}
	r.Fail(target.Errorf(target.ErrUnsupported, "cannot find the references of class loaders in this JVM"))
	return 0
}
