package heap

import (
	"github.com/jsa-tools/jsa/target"
)

// Loader identifies a class loader. The boot loader has no object, so no Address and no Class.
type Loader struct {
	Address target.Address
	// ID is the address of the loader's data, which no collection moves. It is 0 on JDK 7.
	ID target.Address
	// Class is the name of the loader's own class.
	Class string
	// Name is what ClassLoader.getName() gives (JDK 9 and later), often empty, or "bootstrap".
	Name string
}

// LoaderOf returns the loader that defined a class.
func (h *Heap) LoaderOf(c *Class) (Loader, error) {
	o := h.InHandle(c.Loader)
	if o.usable() != nil {
		// A hidden class has data of its own, and an array of primitives none.
		for c.Super != nil {
			c = c.Super
		}
		return Loader{Name: "bootstrap", ID: c.LoaderData}, o.Err()
	}
	loader := Loader{Address: o.Address, Class: o.Class.Name}
	o = o.As(LoaderClass)
	if o.Has("loader_data") {
		id, err := o.Int("loader_data")
		if loader.ID = target.Address(id); err != nil {
			return loader, err
		}
	}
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
