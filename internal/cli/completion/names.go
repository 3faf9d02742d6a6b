package completion

import (
	"regexp"
	"strings"
	"sync"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
)

var (
	// plainClass leaves out arrays and hidden, anonymous and generated classes too.
	plainClass = pattern(`^[\pL_][\pL\d_]*([.$][\pL_][\pL\d_]*)*$`)
	plainField = pattern(`^[\pL_$][\pL\d_$]*$`)
)

// pattern compiles at the first use, which most commands never come to.
func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// classWord is the full name of a class, or else its simple name, if that starts with prefix.
func classWord(class, prefix string) (word string, fits bool) {
	// A shell would expand the $ of a nested class, and jsa takes a dot for it.
	if word = strings.ReplaceAll(class, "$", "."); !strings.HasPrefix(word, prefix) {
		word = word[strings.LastIndexByte(class, '.')+1:]
	}
	return word, strings.HasPrefix(word, prefix) && plainClass().MatchString(class)
}

// offerClasses goes one package at a time, and leaves nested classes until their outer class has its dot. end follows a whole name.
func offerClasses(h *heap.Heap, typed, end string, offer func(string)) {
	classes, _ := h.Classes()
	prefix := strings.ReplaceAll(typed, "$", ".")
	// isClass tells, of each next part of a name, whether a class ends there, and goesOn whether a longer name runs through it.
	isClass, goesOn := map[string]bool{}, map[string]bool{}
	for _, class := range classes {
		if word, fits := classWord(class.Name, prefix); fits {
			part, _, more := strings.Cut(word[len(prefix):], ".")
			isClass[part], goesOn[part] = isClass[part] || !more, goesOn[part] || more
		}
	}
	for part, whole := range isClass {
		switch {
		case !whole:
			offer(typed + part + ".")
		case goesOn[part]:
			offer(typed + part)
		default:
			offer(typed + part + end)
		}
	}
}

// offerLoaders lists the id of each loader, and its name.
func offerLoaders(h *heap.Heap, offer func(string)) {
	classes, _ := h.Classes()
	seen := map[heap.Handle]bool{}
	for _, class := range classes {
		if seen[class.Loader] {
			continue
		}
		seen[class.Loader] = true
		loader, _ := h.LoaderOf(class)
		if loader.ID != 0 {
			offer(loader.ID.String())
		}
		if plainClass().MatchString(loader.Name) {
			offer(loader.Name)
		}
	}
}

// offerFields lists those of what comes before the last dot: a class's static fields, or an object's own.
func offerFields(h *heap.Heap, typed string, offer func(string)) {
	owner := typed[:max(strings.LastIndexByte(typed, '.'), 0)]
	e, err := expr.Parse(owner)
	if err != nil {
		return
	}
	at, err := e.Eval(h, "")
	if err != nil || at.Object.IsNull() {
		return
	}
	class, static := at.Class, at.Class != nil
	if !static {
		class = at.Object.Class
	}
	for ; class != nil && !class.IsArray(); class = class.Super {
		fields, _ := class.Fields()
		for _, f := range fields {
			if f.IsStatic() == static && plainField().MatchString(f.Name) {
				offer(owner + "." + f.Name)
			}
		}
	}
}
