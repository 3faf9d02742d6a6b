package hotspot

// Uncached makes every read of this look reach its target, so that a test sees which words are used.
func (vm *VM) Uncached() { vm.mem = vm.Target }
