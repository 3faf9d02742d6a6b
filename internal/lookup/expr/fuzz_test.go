package expr

import (
	"errors"
	"reflect"
	"testing"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a.b.C.d[3].e", "0x7ff8 . x [ 0x10 ]", "a[", "a[99999999999999999999]", "..", `thread "a"@0x10.b["c"][(Long)1]`, "(app@0x10) A.b", "<0x10>", "\xff\x1b", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		e, err := Parse(text)
		if err != nil {
			if !errors.Is(err, ErrSyntax) {
				t.Error(err)
			}
			return
		}
		if again, err := Parse(e.String()); err != nil || !reflect.DeepEqual(again, e) {
			t.Errorf("%q is %#v, whose text %q is %#v, %v", text, e, e, again, err)
		}
	})
}
