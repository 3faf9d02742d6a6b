package classname

import (
	"errors"
	"testing"

	"github.com/jsa-tools/jsa/heap"
)

func FuzzFind(f *testing.F) {
	f.Add("Map.Entry", "java.util.Map$Entry")
	f.Add("int[][]", "[[I")
	f.Add("[Ljava/lang/String;", "[L")
	f.Add("[]", "")
	f.Add("a<b>", "[\xff")
	f.Fuzz(func(t *testing.T, typed, loaded string) {
		name, err := Parse(typed)
		if err != nil {
			if !errors.Is(err, ErrSyntax) {
				t.Error(err)
			}
			return
		}
		found, err := name.Find([]*heap.Class{{Name: loaded}, {Name: loaded, Element: heap.Reference}})
		if err == nil && len(found) == 0 || err != nil && err.Error() == "" {
			t.Errorf("%q in %q gives neither a class nor a message", typed, loaded)
		}
	})
}
