package heap

// BootClass returns the class of a name that the boot loader has loaded, or nil.
func (h *Heap) BootClass(name string) (*Class, error) {
	classes, err := h.Classes()
	for _, c := range classes {
		if c.Name == name && h.InHandle(c.Loader).IsNull() {
			return c, nil
		}
	}
	return nil, err
}

// BootStatic follows a static field of one of the boot loader's classes. It gives null if the class is not loaded.
func (h *Heap) BootStatic(class, field string) Object {
	c, err := h.BootClass(class)
	if c == nil {
		return Failed(err)
	}
	f, err := c.Field(field)
	if err != nil {
		return Failed(err)
	}
	return h.InHandle(c.Mirror).Follow(f)
}
