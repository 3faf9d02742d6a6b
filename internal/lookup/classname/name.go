// Package classname finds loaded classes by their names as people type them, and picks among
// classes of one name by their loaders.
package classname

import (
	"errors"
	"regexp"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// ErrSyntax means that the text cannot be the name of a class.
var ErrSyntax = errors.New("not a class name")

// maxLength is the class file format's limit on a name.
const maxLength = 1<<16 - 1

// Name is a class name as typed, taken apart.
type Name struct {
	typed string
	// element is the name less its array dimensions; for a primitive it is the keyword.
	element    string
	dimensions int
}

var (
	// Class.toString() puts a word before the name, and a class histogram the module after it.
	decoration    = regexp.MustCompile(`^(class|interface)\s+|\s+\(.*\)$|\.class$`)
	typeArguments = regexp.MustCompile(`<.*>`)
)

// Parse takes a name in any of these forms: java.util.HashMap$Node, java.util.HashMap.Node,
// java/util/HashMap, Ljava/lang/String;, [I, String[][], HashMap<K,V>, HashMap.class, or a hidden
// class's with or without its address. It needs no JVM, so call it before the stop.
func Parse(typed string) (Name, error) {
	if len(typed) > maxLength {
		return Name{}, target.Errorf(ErrSyntax, "a class name has at most %d bytes", maxLength)
	}
	n := Name{typed: strings.TrimSpace(typed)}
	text := decoration.ReplaceAllString(strings.Trim(n.typed, "\"'`"), "")
	text = strings.Join(strings.Fields(typeArguments.ReplaceAllString(text, "")), "")
	if element, isVarargs := strings.CutSuffix(text, "..."); isVarargs {
		text = element + "[]"
	}
	for ; strings.HasSuffix(text, "[]"); n.dimensions++ {
		text = strings.TrimSuffix(text, "[]")
	}
	element, dimensions := splitArray(text)
	n.element, n.dimensions = element, n.dimensions+dimensions
	if n.element == "" {
		return Name{}, target.Errorf(ErrSyntax, "%q is not a class name: give one such as java.util.HashMap or int[]", typed)
	}
	return n, nil
}

// String returns the name as it was typed.
func (n Name) String() string { return n.typed }

// splitArray takes apart a descriptor, or a name as Class.getName() gives it.
func splitArray(name string) (element string, dimensions int) {
	element = strings.TrimLeft(name, "[")
	dimensions = len(name) - len(element)
	if basic := heap.Descriptor(element).Basic(); dimensions > 0 && basic != heap.Reference {
		return basic.String(), dimensions
	}
	if inner, isDescriptor := strings.CutSuffix(element, ";"); isDescriptor {
		element = strings.TrimPrefix(inner, "L")
	}
	return element, dimensions
}
