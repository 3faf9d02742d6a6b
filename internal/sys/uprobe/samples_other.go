//go:build !amd64

package uprobe

// No tracer can be made here, so these are never called.

func samples(*[trapKinds]uintptr) {}

func repeat(uintptr, int) {}
