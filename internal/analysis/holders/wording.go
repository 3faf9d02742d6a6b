package holders

import (
	"fmt"
	"strings"
	"sync"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/target"
)

// wording puts the edges, roots and classes of an index into words.
type wording struct {
	ix *heap.Index
	// namesakes counts the loaded classes of each name.
	namesakes map[string]int
	threads   func() expr.Threads
}

func newWording(ix *heap.Index) wording {
	w := wording{ix, map[string]int{}, sync.OnceValue(func() expr.Threads {
		// A thread that is not listed is named with its address.
		threads, _ := expr.ThreadsOf(ix.Heap)
		return threads
	})}
	for _, tally := range ix.Tallies() {
		w.namesakes[tally.Class.Name]++
	}
	return w
}

// link is an edge in words.
type link struct {
	// via is a field's name, an [index], a map's ["key"], Class.FIELD for a static, or <something> that Java cannot name.
	via string
	// step is what the link adds to an expression, or empty if none can follow it.
	step string
	// static is the class of a static field.
	static *heap.Class
	// index is that of an array's element.
	index int
	// keyless is set for a key. It has the steps through the map's table and nodes.
	keyless string
}

const (
	viaLoaderData = "<loader data>"
	// viaFrame is a word in a virtual thread's frames.
	viaFrame = "<frame>"
)

func (w wording) linkOf(from heap.Object, e heap.Edge) link {
	switch e.Kind {
	case heap.EdgeClass:
		return link{via: "<class>"}
	case heap.EdgeLoaderData:
		return link{via: viaLoaderData}
	case heap.EdgeConservative:
		return link{via: viaFrame}
	case heap.EdgeStatic:
		class := w.ix.ClassAt(from.Mirrors())
		if f, found := w.fieldAt(class, e.Offset, true); found {
			return link{via: class.Name + "." + f.Name, step: "." + f.Name, static: class}
		}
	default:
		if l, found := w.linkAt(from.Class, e.Offset); found {
			return l
		}
	}
	return link{via: fmt.Sprintf("<offset %d>", e.Offset)}
}

// linkAt names the reference at an offset in an instance or a flat array, through the flat values that it lies in.
func (w wording) linkAt(holder *heap.Class, offset target.Size) (link, bool) {
	within := func(outer link, flat *heap.Flat, offset target.Size) (link, bool) {
		inner, found := w.linkAt(flat.Class, flat.Payload+offset)
		return link{via: outer.via + "." + inner.via, step: outer.step + inner.step}, found
	}
	if flat := holder.Flat; flat != nil {
		offset -= holder.ArrayBase
		index := expr.Step{Index: int(offset / flat.Size)}.String()
		return within(link{via: index, step: index}, flat, offset%flat.Size)
	}
	for class := holder; class != nil; class = class.Super {
		if f, found := w.fieldAt(class, offset, false); found {
			l := link{via: f.Name, step: w.stepTo(holder, f)}
			if f.Flat != nil {
				return within(l, f.Flat, offset-f.Offset)
			}
			return l, true
		}
	}
	return link{}, false
}

func (w wording) fieldAt(class *heap.Class, offset target.Size, static bool) (heap.Field, bool) {
	if class != nil {
		fields, _ := class.Fields()
		for _, f := range fields {
			if (f.Offset == offset || f.Flat != nil && offset-f.Offset < f.Flat.Size) && f.IsStatic() == static {
				return f, true
			}
		}
	}
	return heap.Field{}, false
}

// stepTo climbs past the fields that hide f.
func (w wording) stepTo(class *heap.Class, f heap.Field) string {
	for step := ""; class != nil; class, step = class.Super, step+".super" {
		if found, err := class.Field(f.Name); err == nil && found == f {
			return step + "." + f.Name
		}
	}
	return ""
}

// root describes a root. Its Thread object and its Method may be 0.
func (w wording) root(kind heap.RootKind, thread, method target.Address) Route {
	switch kind {
	case heap.RootThread:
		return w.threadOf(thread)
	case heap.RootJNILocal:
		return w.threadOf(thread, ", JNI local")
	case heap.RootStack, heap.RootFrame:
		if method != 0 {
			if name, err := w.ix.MethodName(method); err == nil {
				return w.threadOf(thread, " in "+name+"()")
			}
		}
		return w.threadOf(thread, ", stack")
	case heap.RootCode:
		return Route{Steps: []string{"compiled code"}}
	case heap.RootWeak:
		return Route{Steps: []string{"a weak table of the JVM"}}
	}
	return Route{Steps: []string{string(kind)}}
}

func (w wording) threadOf(thread target.Address, steps ...string) Route {
	const anonymous = "a thread"
	if thread == 0 {
		return Route{Owner: anonymous, Anonymous: anonymous, Steps: steps}
	}
	name, err := w.ix.At(thread).ThreadName()
	if err != nil {
		return Route{Owner: "thread@" + thread.String(), Anonymous: anonymous, Steps: steps}
	}
	return Route{Owner: w.threads().Expr(name, thread).String(), Anonymous: anonymous, Steps: steps}
}

// withoutParentheses keeps a loader's name from ending its part of an expression. Only the address after it counts.
var withoutParentheses = strings.NewReplacer("(", "[", ")", "]")

// className adds the loader if the name alone does not tell the class.
func (w wording) className(class *heap.Class) (name Route, exact bool) {
	name.add(class.SourceName())
	if exact = !class.IsArray() && !strings.Contains(class.Name, "/"); w.namesakes[class.Name] == 1 {
		return name, exact
	}
	loader, err := w.ix.LoaderOf(class)
	name.Owner = "(" + strings.TrimSpace(withoutParentheses.Replace(classname.DescribeLoader(loader))) + ") "
	if name.Anonymous = name.Owner; loader.Address != 0 {
		name.Anonymous = fmt.Sprintf("(loader@%v) ", loader.Address)
	}
	return name, exact && err == nil
}
