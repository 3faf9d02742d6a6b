package trace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cilium/ebpf/asm"

	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/target"
)

// methodChoice is the end of a class's name, with dots for all separators, and a method or "" for all.
type methodChoice struct{ class, method string }

// parseMethods returns what CLASS[.METHOD] can mean. The class need not be loaded yet, so
// nothing tells whether the last word is a class or a method, and both are taken.
func parseMethods(typed string) ([]methodChoice, error) {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(typed), "()"), ".*")
	if inner, ok := strings.CutSuffix(name, ";"); ok {
		name = strings.TrimPrefix(inner, "L")
	}
	name = strings.NewReplacer("/", ".", "::", ".", "#", ".").Replace(name)
	if len(name) > uprobe.MaxText-1 || slices.Contains(strings.Split(name, "."), "") || strings.ContainsAny(name, "*?[]();, ") {
		return nil, target.Errorf(classname.ErrSyntax, "want CLASS or CLASS.METHOD, of at most %d bytes and with no wildcard or parameters, and got %q", uprobe.MaxText-1, typed)
	}
	choices := []methodChoice{{class: dotted(name)}}
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		choices = append(choices, methodChoice{dotted(name[:dot]), name[dot+1:]})
	}
	return choices, nil
}

func dotted(class string) string { return strings.ReplaceAll(class, "$", ".") }

func (c methodChoice) fitsClass(name string) bool {
	return strings.HasSuffix("."+dotted(name), "."+c.class)
}

// The values of method-entry and method-return.
const (
	callClass = 1 + iota
	callClassLength
	callMethod
	callMethodLength
)

// methodFilter drops the calls that fit none of the choices.
func methodFilter(points []uprobe.Point, choices []methodChoice) asm.Instructions {
	const classEnd, classLength, method = asm.R7, asm.R8, asm.R9
	const atMethodLength = -uprobe.Scratch - 8
	const atText = atMethodLength - uprobe.MaxText
	code := uprobe.PerSite("filter.site", len(points), func(i int) asm.Instructions {
		v := points[i].Values
		return slices.Concat(v[callClass].Fetch(classEnd, uprobe.Drop), v[callClassLength].Fetch(classLength, uprobe.Drop),
			v[callMethod].Fetch(method, uprobe.Drop), v[callMethodLength].Fetch(asm.R0, uprobe.Drop),
			asm.Instructions{asm.StoreMem(asm.RFP, atMethodLength, asm.R0, asm.DWord), asm.Add.Reg(classEnd, classLength)})
	})
	for i, c := range choices {
		miss, whole := fmt.Sprint("filter.miss", i), fmt.Sprint("filter.whole", i)
		// compare goes on only if the text lies at an offset from base. A dot stands for either separator.
		compare := func(text string, base asm.Register, offset int) {
			code = append(append(code, onStack(asm.R1, atText)...), asm.Mov.Imm(asm.R2, int32(len(text))),
				asm.Mov.Reg(asm.R3, base), asm.Add.Imm(asm.R3, int32(offset)), asm.FnProbeReadUser.Call(), asm.JNE.Imm(asm.R0, 0, miss))
			for at, b := range []byte(text) {
				code = append(code, asm.LoadMem(asm.R0, asm.RFP, int16(atText+at), asm.Byte))
				if next := fmt.Sprint("filter.byte", len(code)); b == '.' {
					code = append(code, asm.JEq.Imm(asm.R0, '/', next), asm.JNE.Imm(asm.R0, '$', miss), uprobe.Label(next))
				} else {
					code = append(code, asm.JNE.Imm(asm.R0, int32(b), miss))
				}
			}
		}
		if c.method != "" {
			code = append(code, asm.LoadMem(asm.R0, asm.RFP, atMethodLength, asm.DWord), asm.JNE.Imm(asm.R0, int32(len(c.method)), miss))
			compare(c.method, method, 0)
		}
		code = append(code, asm.JLT.Imm(classLength, int32(len(c.class)), miss))
		compare(c.class, classEnd, -len(c.class))
		code = append(code, asm.JEq.Imm(classLength, int32(len(c.class)), whole))
		compare(".", classEnd, -len(c.class)-1)
		code = append(code, asm.Ja.Label("filter.pass").WithSymbol(whole), uprobe.Label(miss))
	}
	return append(code, asm.Ja.Label(uprobe.Drop), uprobe.Label("filter.pass"))
}
