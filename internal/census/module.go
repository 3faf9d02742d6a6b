package census

import (
	"github.com/jsa-tools/jsa"
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// moduleNames gives the module column of jmap's table. The JVM's own records of modules are
// not exported, so it reads the Java objects. A name that cannot be read is left empty.
type moduleNames struct {
	heap  *heap.Heap
	known map[target.Address]string
}

// readModuleClasses reads the field tables that module names need, so that a capture holds them.
func readModuleClasses(v *jsa.View) error {
	object, err := v.VM.ObjectClass()
	if err == nil {
		newModuleNames(v.Heap).of(object)
	}
	return err
}

func newModuleNames(h *heap.Heap) moduleNames { return moduleNames{h, map[target.Address]string{}} }

func (m moduleNames) of(class *hotspot.Class) string {
	const maxLength, firstModularRelease = 1024, 9
	if m.heap.VM.Version.Feature < firstModularRelease {
		return ""
	}
	module := m.heap.InSlot(class.Mirror).Ref("module")
	name, known := m.known[module.Address]
	if known {
		return name
	}
	name, _, _ = module.Ref("name").Text(maxLength)
	descriptor := module.Ref("descriptor")
	version, _, err := descriptor.Ref("version").Ref("version").Text(maxLength)
	if err != nil {
		version, _, _ = descriptor.Ref("rawVersionString").Text(maxLength)
	}
	if name != "" && version != "" {
		name += "@" + version
	}
	m.known[module.Address] = name
	return name
}
