package vmstructs

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// Bind lets a member without a kind pass, so a release could change its type unnoticed.
func TestEveryMemberThatJsaBindsNamesItsKind(t *testing.T) {
	member := regexp.MustCompile("vmstructs\\.(?:Field|Static) +`vm:\"[^\"]*\"( kind:\"[a-z|]+\")?`")
	module, seen := os.DirFS(".."), 0
	err := fs.WalkDir(module, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(module, name)
		for _, m := range member.FindAllSubmatch(source, -1) {
			if seen++; m[1] == nil {
				t.Errorf("%s: %s has no kind", name, m[0])
			}
		}
		return err
	})
	if err != nil || seen == 0 {
		t.Fatalf("found %d members: %v", seen, err)
	}
}
