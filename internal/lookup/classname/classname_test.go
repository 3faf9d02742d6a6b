package classname

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jsa-tools/jsa/heap"
)

func loaded(names ...string) (classes []*heap.Class) {
	for _, name := range names {
		c := &heap.Class{Name: name}
		if element, isArray := strings.CutPrefix(name, "["); isArray {
			c.Element = heap.Descriptor(element).Basic()
		}
		classes = append(classes, c)
	}
	return classes
}

var sample = loaded(
	"java.util.HashMap", "java.util.HashMap$Node", "java.util.LinkedHashMap", "java.util.LinkedList$Node",
	"java.lang.String", "[Ljava.lang.String;", "[[Ljava.lang.String;", "[I", "I", "[LI;", "Main", "app.Main",
	"A$$Lambda/0x01", "A$$Lambda/0x02", "B$$Lambda$1/12345", "Größe",
)

func find(typed string, classes []*heap.Class) (string, error) {
	name, err := Parse(typed)
	if err != nil {
		return "", err
	}
	found, err := name.Find(classes)
	if err != nil {
		return "", err
	}
	return found[0].Name, nil
}

func TestNamesAsPeopleTypeThem(t *testing.T) {
	for want, forms := range map[string][]string{
		"java.util.HashMap":      {" HashMap\n", "java/util/HashMap", "HashMap.class", "HashMap<K, List<V>>", "util.HashMap", "class java.util.HashMap", "java.util.HashMap (java.base@17.0.1)"},
		"java.util.HashMap$Node": {"java.util.HashMap.Node", "HashMap$Node", "HashMap.Node<K,V>", "Ljava/util/HashMap$Node;"},
		"[Ljava.lang.String;":    {"String[]", "String []", "String...", "[Ljava/lang/String;", "String[].class"},
		"[[Ljava.lang.String;":   {"String[][]"},
		"[I":                     {"int[]", "[I"},
		"[LI;":                   {"I[]"},
		"I":                      {"I"},
		"Main":                   {"Main"},
		"A$$Lambda/0x02":         {"A$$Lambda/0x02", "A$$Lambda+0x02"},
		"B$$Lambda$1/12345":      {"B$$Lambda$1"},
		"Größe":                  {"'Größe'"},
	} {
		for _, typed := range forms {
			if got, err := find(typed, sample); got != want {
				t.Errorf("%q gives %q, %v, want %s", typed, got, err, want)
			}
		}
	}
}

func TestFailuresNameTheWayOut(t *testing.T) {
	for _, c := range []struct {
		typed   string
		kind    error
		mention string
	}{
		{"Node", heap.ErrAmbiguous, "java.util.HashMap$Node, java.util.LinkedList$Node"},
		{"A$$Lambda", heap.ErrAmbiguous, "A$$Lambda/0x01, A$$Lambda/0x02"},
		{"hashmap", heap.ErrNoSuch, "mean java.util.HashMap?"},
		{"java.lang.HashMap", heap.ErrNoSuch, "mean java.util.HashMap?"},
		{"Strnig", heap.ErrNoSuch, "mean java.lang.String?"},
		{"int", heap.ErrNoSuch, "mean int[]?"},
		{"12345", heap.ErrNoSuch, "only loaded classes"},
		{" []", ErrSyntax, "not a class name"},
		{strings.Repeat("x", maxLength+1), ErrSyntax, "at most"},
	} {
		if _, err := find(c.typed, sample); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.mention) {
			t.Errorf("%.20q gives %v, want %v that mentions %q", c.typed, err, c.kind, c.mention)
		}
	}
}

func TestEveryClassIsFoundByItsOwnName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.StringMatching(`[aLI]([.$][aLI]){0,2}(/0x[12])?`), 1, 20).Draw(t, "names")
		for _, name := range names {
			names = append(names, "[L"+name+";")
		}
		for _, name := range names {
			if got, err := find(name, loaded(names...)); got != name {
				t.Fatalf("%s gives %q, %v", name, got, err)
			}
		}
	})
}
