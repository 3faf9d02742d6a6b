package heap

import (
	"github.com/jsa-tools/jsa/target"
)

// Loader identifies a class loader. The boot loader has no object, so no Address and no Class.
type Loader struct {
	Address target.Address
	// Class is the name of the loader's own class.
	Class string
	// Name is what ClassLoader.getName() gives (JDK 9 and later), often empty, or "bootstrap".
	Name string
}

// LoaderOf returns the loader that defined a class.
func (h *Heap) LoaderOf(c *Class) (Loader, error) {
	o := h.InHandle(c.Loader)
	if o.usable() != nil {
		return Loader{Name: "bootstrap"}, o.Err()
	}
	loader := Loader{Address: o.Address, Class: o.Class.Name}
	o = o.As(LoaderClass)
	if !o.Has("name") {
		return loader, nil
	}
	name := o.Ref("name")
	if name.IsNull() {
		return loader, nil
	}
	var err error
	loader.Name, err = name.Name()
	return loader, err
}
