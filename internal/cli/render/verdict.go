package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/suspects"
	"github.com/jsa-tools/jsa/target"
)

// Verdict puts a suspect into sentences, of which the first can stand alone. whole is what the heap holds.
// They have no value from the heap but the suspect's Pool.
func Verdict(s suspects.Suspect, whole target.Size) []string {
	v := verdict{Suspect: s, size: Bytes(s.Retained), objects: Thousands(s.Count) + " × " + unqualified(s.Class), holder: cmp.Or(fieldName(s.Field), s.Root)}
	if share := 100 * float64(s.Retained) / float64(max(whole, 1)); share >= 1 && s.Kind != suspects.Native {
		v.size += fmt.Sprintf(" (%.0f%% of the live heap)", share)
	}
	map[suspects.Kind]func(){
		suspects.Collection: v.collection, suspects.Instances: v.instances, suspects.ThreadLocal: v.threadLocal, suspects.Loader: v.loader,
		suspects.Frame: v.frame, suspects.Threads: v.threads, suspects.Finalizers: v.finalizers, suspects.Native: v.native,
	}[s.Kind]()
	if s.Growth != nil {
		v.growth()
	}
	if s.Mostly != "" {
		v.sayf("Most of that is in %s.", fieldName(s.Mostly))
	}
	if s.Limit > 0 {
		v.sayf("Its bound is %s.", Thousands(s.Limit))
	}
	return v.sentences
}

type verdict struct {
	suspects.Suspect
	size, objects, holder string
	sentences             []string
}

func (v *verdict) sayf(format string, args ...any) {
	v.sentences = append(v.sentences, fmt.Sprintf(format, args...))
}

func (v *verdict) collection() {
	if v.Count == 1 && v.Owners == 1 {
		v.sayf("%s holds one %s of %s.", cmp.Or(v.holder, "Something"), unqualified(v.Container), v.size)
		return
	}
	v.sayf("%s holds %s: %s.", cmp.Or(v.holder, "A collection"), v.objects, v.size)
	if v.Owners > 1 {
		v.sayf("They are in %s × %s.", Thousands(v.Owners), unqualified(v.Container))
	} else {
		v.sayf("They are in one %s.", unqualified(v.Container))
	}
}

func (v *verdict) instances() {
	if v.holder != "" && !v.Shared && v.Owners == 1 {
		v.sayf("%s holds %s: %s.", v.holder, v.objects, v.size)
		return
	}
	v.sayf("%s hold %s.", v.objects, v.size)
	switch {
	case v.holder == "":
	case v.Shared:
		v.sayf("%s keeps them, and so does something else: let go of both.", v.holder)
	case v.Owners == v.Count:
		v.sayf("Each is in %s.", v.holder)
	default:
		v.sayf("They are spread over %s holders, of which %s is the biggest.", Thousands(v.Owners), v.holder)
	}
}

func (v *verdict) threadLocal() {
	local := "The ThreadLocal " + v.holder
	if v.Field == "" {
		local = "A" + strings.TrimPrefix(v.Root, "a")
	}
	v.sayf("%s holds %s in %s: %s.", local, v.objects, counted(v.Owners, "thread", "threads"), v.size)
	v.sayf("A value stays until remove() is called or its thread ends.")
}

func (v *verdict) loader() {
	v.sayf("%s cannot be unloaded, with %s in the heap.", v.objects, Bytes(v.Retained))
	if v.Copies > 0 {
		v.sayf("%s are copies of one another, with classes such as %s.", Thousands(v.Copies), v.Copied)
	}
	pinned := Thousands(v.Owners) + " of them"
	switch {
	case v.Count == 1 && v.Closed == 1:
		v.sayf("It has been closed or stopped.")
	case v.Closed > 0:
		v.sayf("%s been closed or stopped.", counted(v.Closed, "has", "have"))
	}
	if v.Count == 1 {
		pinned = "it"
	} else if v.Owners == v.Count {
		pinned = "them all"
	}
	switch {
	case v.holder == "":
	case v.Container == v.Class, v.Container == heap.MirrorClass:
		v.sayf("%s pins %s.", v.holder, pinned)
	default:
		v.sayf("%s pins %s, through an object of %s.", v.holder, pinned, v.Container)
	}
}

func (v *verdict) frame() {
	method := "A running method"
	if v.Method != "" {
		method = "The running method " + fieldName(v.Method) + "()"
	}
	v.sayf("%s holds %s: %s.", method, v.objects, v.size)
	if v.Field != "" {
		v.sayf("They are in %s.", v.holder)
	}
	v.sayf("Only local variables keep them, so they stay until it returns.")
}

func (v *verdict) threads() {
	v.sayf(`%s are named "%s".`, counted(v.Count, "thread", "threads"), v.Pool)
	if v.Owners > 1 {
		v.sayf("They belong to %s pools or timers, each of which runs until it is shut down.", Thousands(v.Owners))
	}
	v.sayf("They hold %s in the heap, and each has a stack outside it.", Bytes(v.Retained))
}

func (v *verdict) finalizers() {
	v.sayf("%s in the finalizer's queue: %s.", counted(v.Owners, "object waits", "objects wait"), v.size)
	v.sayf("The commonest class is %s, with %s.", v.Class, Thousands(v.Count))
	v.sayf("If they are still there later, the Finalizer thread is stuck or too slow.")
}

func (v *verdict) native() {
	if v.NettyPool {
		v.sayf("Netty's %s has %s: %s outside the heap.", unqualified(v.Field), counted(v.Count, "chunk", "chunks"), v.size)
		v.sayf("A chunk stays while one ByteBuf in it has not been released.")
		return
	}
	v.sayf("%s holds %s: %s outside the heap.", cmp.Or(v.holder, "Something"), v.objects, v.size)
	if strings.HasPrefix(v.Class, "java.util.zip.") {
		v.sayf("Each keeps its memory until end() is called, or its stream is closed.")
	}
}

// growth puts the change after the first sentence.
func (v *verdict) growth() {
	change := fmt.Sprintf("That is %s more than before", Thousands(v.MoreCount))
	switch more := Bytes(target.Size(max(v.MoreBytes, 0))); {
	case v.Kind == suspects.Threads, v.Kind == suspects.Loader:
	case v.MoreCount > 0 && v.Kind != suspects.ThreadLocal:
		change += ", and " + more + " more"
	default:
		change = "That is " + more + " more than before"
	}
	v.sentences = slices.Insert(v.sentences, 1, change+".")
}

func unqualified(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }

// fieldName leaves out the package of a field or a method.
func fieldName(field string) string {
	dot := max(strings.LastIndexByte(field, '.'), 0)
	return unqualified(field[:dot]) + field[dot:]
}
