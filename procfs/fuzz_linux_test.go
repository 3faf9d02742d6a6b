//go:build !filesonly

package procfs

import (
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/target"
)

// The kernel writes the numbers, but the process chooses the path.
func FuzzMaps(f *testing.F) {
	f.Add("/opt/my jdk/libjvm.so (deleted)")
	f.Add(`/a\012b` + "\r")
	f.Add("/x\nffff-0 rw-p 0 0:0 0\n-")
	f.Fuzz(func(t *testing.T, path string) {
		var all []target.Mapping
		collect := func(m target.Mapping) bool {
			all = appendMapping(all, m)
			return true
		}
		line := "1000-2000 r-xp 00000000 08:01 42    " + strings.ReplaceAll(path, "\n", `\012`) + "\n"
		if err := parseMaps(strings.NewReader(line), collect); len(line) < maxMapsLine && (err != nil || len(all) != 1 || all[0].End != 0x2000 || all[0].Inode != 42) {
			t.Errorf("got %+v, %v", all, err)
		}
		_ = parseMaps(strings.NewReader(path), collect)
	})
}
