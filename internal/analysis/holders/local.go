package holders

import (
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
)

// localOf returns the variable that holds the first object of a path from a frame. An operand or a monitor is none.
func (g namer) localOf(root *heap.Group, path []heap.Vertex) (e expr.Expr, found bool) {
	if root.Kind != heap.RootStack || root.Method == 0 || root.Thread == 0 || len(path) < 2 || !g.IsObject(path[1]) {
		return e, false
	}
	thread, held := g.At(root.Thread), g.ObjectOf(path[1]).Address
	name, nameErr := thread.ThreadName()
	method, methodErr := g.MethodName(root.Method)
	calls, err := g.Calls(thread)
	if nameErr != nil || methodErr != nil || err != nil {
		return e, false
	}
	e = g.threads().Expr(name, root.Thread)
	e.Frame = &expr.Frame{Method: method}
	for depth, call := range calls {
		if call.Class.Name+"."+call.Method != method {
			continue
		}
		locals, _ := call.Locals()
		if i := slices.IndexFunc(locals, func(l heap.Local) bool { return l.Value.Address() == held }); i >= 0 {
			if e.Steps = []expr.Step{{Field: locals[i].Name}}; e.Frame.Method == "" {
				e.Frame.Depth = depth
			}
			return e, true
		}
		// A method's name stands for its innermost call alone.
		e.Frame.Method = ""
	}
	return e, false
}

// exprFrom spells a path from the variable that it starts at. It is empty if no expression leads that way.
func (g namer) exprFrom(start expr.Expr, path []heap.Vertex) string {
	if len(path) > maxNamedSteps {
		return ""
	}
	text := start.String()
	for i := 2; i < len(path); i++ {
		var l link
		if l, i = g.hop(path, i); l.step == "" || l.static != nil {
			return ""
		}
		text += l.step
	}
	// Other JVM languages allow names that an expression cannot hold.
	if parsed, err := expr.Parse(text); err != nil || parsed.String() != text {
		return ""
	}
	return text
}
