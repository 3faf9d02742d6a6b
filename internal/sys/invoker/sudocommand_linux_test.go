//go:build !filesonly

package invoker

import (
	"os"
	"testing"
)

func TestStartedBySudo(t *testing.T) {
	dir := t.TempDir()
	for link, to := range map[string]string{"other name": "/proc/self/exe", "jsa": "/bin/sh", "x": "/bin/sh"} {
		if err := os.Symlink(to, dir+"/"+link); err != nil {
			t.Fatal(err)
		}
	}
	for command, want := range map[string]bool{
		"":                            true,
		dir + "/other name histo 1":   true,
		dir + "/jsa histo 1":          true, // a link that was turned to a shell after sudo's check
		dir + "/x /jsa histo 1":       true, // the same, from a directory "x " that is gone
		"/proc/self/root/bin/sh /jsa": true,
		"/gone/jsa":                   true,
		"/opt/my tools/jsa histo 1":   true,
		"./jsa histo 1":               true,
		"/bin/sh":                     false,
		"/bin/sh script":              false,
		"/bin/sh -c jsa histo 1":      false,
		"/bin/sh -c /bin/jsa histo 1": false,
		dir + "/x histo 1":            false,
	} {
		if got := startedBySudo(command, "jsa"); got != want {
			t.Errorf("SUDO_COMMAND=%q: got %v, want %v", command, got, want)
		}
	}
}
