package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/heap"
)

// Frame is the innermost call of a Method, as in "in Worker.run()", or else the one at a Depth, as in "frame[3]".
type Frame struct {
	// Method may have its class before it, or the end of that.
	Method string
	Depth  int
}

func (f Frame) String() string {
	if f.Method != "" {
		return "in " + f.Method + "()"
	}
	return "frame[" + strconv.Itoa(f.Depth) + "]"
}

var frameWords = regexp.MustCompile(`^(?:in\s+([^\s()]+)\s*\(\s*\)|frame\s*\[\s*(\d{1,9})\s*\])\s*`)

func cutFrame(text string) (_ *Frame, rest string) {
	match := frameWords.FindStringSubmatch(text)
	if match == nil {
		return nil, text
	}
	depth, _ := strconv.Atoi(match[2])
	return &Frame{Method: match[1], Depth: depth}, text[len(match[0]):]
}

func (f Frame) fits(call heap.Call) bool {
	name := call.Class.Name + "." + call.Method
	before, found := strings.CutSuffix(strings.ReplaceAll(name, "$", "."), strings.ReplaceAll(f.Method, "$", "."))
	// A method's own name can have a $ in it.
	return found && len(f.Method) >= len(call.Method) && (before == "" || strings.HasSuffix(before, "."))
}

func (f Frame) locals(h *heap.Heap, thread heap.Object) ([]heap.Local, error) {
	if thread.IsNull() || !thread.Class.Extends(heap.ThreadClass) {
		return nil, noSuch("only a thread has frames")
	}
	calls, err := h.Calls(thread)
	if err != nil {
		return nil, err
	}
	depth := f.Depth
	if f.Method != "" {
		if depth = slices.IndexFunc(calls, f.fits); depth < 0 {
			return nil, noSuch("the thread is not in that method")
		}
	}
	if depth >= len(calls) {
		return nil, noSuch("the thread has only %d frames", len(calls))
	}
	return calls[depth].Locals()
}

// Rehearse reads the frame that e starts in, so that a capture has it. What is wrong is reported when e is evaluated.
func (e Expr) Rehearse(h *heap.Heap) {
	e.Steps = nil
	_, _ = e.Eval(h, "")
}

// local returns the local that e starts at, and how many steps name it. The parts of a scalar-replaced object take more.
func (e Expr) local(h *heap.Heap, thread heap.Object) (_ Result, used int, _ error) {
	fail := func(err error) (Result, int, error) {
		e.Steps = e.Steps[:min(used, len(e.Steps))]
		return Result{}, 0, fmt.Errorf("%v: %w", e, err)
	}
	locals, err := e.Frame.locals(h, thread)
	if err != nil {
		return fail(err)
	}
	for holder := "the frame"; ; {
		if used == len(e.Steps) {
			return fail(noSuch("%s is no object of the heap; %s", holder, listLocals(locals)))
		}
		step := e.Steps[used]
		i := slices.IndexFunc(locals, func(l heap.Local) bool { return step.Field != "" && l.Name == step.Field })
		if used++; step.isIndex() && step.Index < len(locals) && locals[0].Name == "" {
			i = step.Index
		}
		if i < 0 {
			return fail(noSuch("%s has no %s; %s", holder, strings.TrimPrefix(step.String(), "."), listLocals(locals)))
		}
		local := locals[i]
		if scalar, isBox := local.Unboxed(); isBox && used == len(e.Steps) {
			local = heap.Local{Declared: heap.Descriptor(scalar.Type), Value: scalar}
		}
		switch {
		case local.Unavailable != "":
			return fail(noSuch("the value is unavailable: %s", local.Unavailable))
		case local.Replaced != nil:
			holder, locals = "the scalar-replaced "+local.Replaced.Class.SourceName(), local.Replaced.Parts
		default:
			p := place{heap: h}
			err := p.moveTo(local.Declared, local.Value)
			return p.Result, used, err
		}
	}
}

func listLocals(locals []heap.Local) string {
	if len(locals) == 0 {
		return "it holds nothing"
	} else if locals[0].Name == "" {
		return fmt.Sprintf("it has %d elements", len(locals))
	}
	names := make([]string, len(locals))
	for i, local := range locals {
		names[i] = "." + local.Name
	}
	return "it has " + strings.Join(names, ", ")
}
