package hotspot

// Uncached makes every read of this VM reach its target, so that a test sees which words are used.
func (vm *VM) Uncached() { vm.mem = vm.Target }

// FindsHandleArea reports whether the arena of a thread's C++ handles is found.
func (vm *VM) FindsHandleArea(t Thread) bool { return vm.findHandleArea(t) }
