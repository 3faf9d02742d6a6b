package hotspot

import "strings"

// Program returns the main class or jar without its arguments, which may be secret. It is empty if that is not known.
func (vm *VM) Program() string {
	command, _, _ := vm.Arguments()
	program, _, _ := strings.Cut(command, " ")
	return program
}
