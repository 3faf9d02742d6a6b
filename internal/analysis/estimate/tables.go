package estimate

import (
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// tables holds field tables that were read before the stop, where they would double a small heap's pause.
// A loaded class's fields never change.
type tables map[classKey][]hotspot.Field

// classKey tells a class from one that was loaded at its address after it was freed.
type classKey struct {
	address, loader target.Address
	name            string
	size            target.Size
}

func keyOf(c *hotspot.Class) classKey {
	return classKey{c.Address, c.LoaderData, c.Name, c.InstanceSize}
}

// readAhead reads the running JVM. Whatever fails there is read again in the stop, and reported then.
func readAhead(jvm *attach.JVM) tables {
	t, _ := attach.Peek(jvm, func(v *attach.View) (tables, error) {
		classes, err := v.VM.Classes()
		t := tables{}
		for _, c := range classes {
			if fields, err := v.VM.Fields(c); err == nil {
				t[keyOf(c)] = fields
			}
		}
		return t, err
	})
	return t
}

func (t tables) fields(vm *hotspot.VM, c *hotspot.Class) ([]hotspot.Field, error) {
	if fields, known := t[keyOf(c)]; known {
		return fields, nil
	}
	return vm.Fields(c)
}

func (t tables) gather(v *attach.View) error {
	classes, err := v.VM.Classes()
	for i := 0; err == nil && i < len(classes); i++ {
		_, err = t.fields(v.VM, classes[i])
	}
	return err
}
