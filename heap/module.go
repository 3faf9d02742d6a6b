package heap

// ModuleOf returns the module of a class as the JDK's tools print it, "name@version". The JVM's own
// records of modules are not exported, so it reads the Java objects. It is empty outside a named
// module, and where they cannot be read.
func (h *Heap) ModuleOf(class *Class) string {
	const firstModularRelease = 9
	if h.Release < firstModularRelease {
		return ""
	}
	module := h.InHandle(class.Mirror).Ref("module")
	h.modulesLock.Lock()
	defer h.modulesLock.Unlock()
	if name, known := h.modules[module.Address]; known {
		return name
	}
	name, _ := module.Ref("name").Name()
	descriptor := module.Ref("descriptor")
	version, err := descriptor.Ref("version").Ref("version").Name()
	if err != nil {
		version, _ = descriptor.Ref("rawVersionString").Name()
	}
	if name != "" && version != "" {
		name += "@" + version
	}
	h.modules[module.Address] = name
	return name
}
