package target

// Viewer is a target that holds bytes in this process, and so can hand them out without a copy.
type Viewer interface {
	// View returns the longest start of r that the target holds. The caller must not change it.
	View(r Range) []byte
}

// Pager is a target that can tell which of its pages hold data of their own.
type Pager interface {
	// OwnPages lists those pages within a private mapping, in ascending order. The others are
	// zeros if the mapping is anonymous, and otherwise as in its file.
	OwnPages(r Range) ([]Range, error)
}

// SymbolSource is a target that carries the symbols of its libraries, so that their files are not needed.
type SymbolSource interface {
	// Symbols returns those of the file whose first mapping is given, in ascending order, or nil.
	Symbols(first Mapping) []Symbol
}

// Symbol is a function or variable of a library, at its address in the target.
type Symbol struct {
	// Name is as the linker has it, so mangled for C++.
	Name       string
	Address    Address
	Size       Size
	IsFunction bool
}

// Signal is the one that ended a process.
type Signal struct {
	Number, Code int
	// Address is that of the fault, for the signals that have one.
	Address Address
	// Thread is the id of the thread that took it.
	Thread int
}
