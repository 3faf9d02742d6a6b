package uprobe

// samples gives a function for each kind of trap, which starts with such an instruction.
//
//go:noescape
func samples(functions *[trapKinds]uintptr)

func repeat(function uintptr, times int)
