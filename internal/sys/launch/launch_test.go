package launch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/procfs"
)

func TestOnlyFlagsThatJavaTakesQuietlyAreAdded(t *testing.T) {
	java := filepath.Join(t.TempDir(), "java")
	script := "#!/bin/sh\ncase $1 in *Unknown) exit 1;; *Old) echo 'Option Old was deprecated';; esac\n"
	if err := os.WriteFile(java, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	got, leftOut := WithFlags([]string{"env", java, "-XX:+Given", "Main"}, []string{"+Good", "+Unknown", "-Old", "+Given"})
	if want := []string{"env", java, "-XX:+Good", "-XX:+Given", "Main"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if len(leftOut) != 2 || !strings.HasPrefix(leftOut[0], "-XX:+Unknown") || !strings.HasPrefix(leftOut[1], "-XX:-Old") {
		t.Errorf("left out %q", leftOut)
	}
	if got, leftOut := WithFlags([]string{"./run.sh"}, []string{"+Good"}); len(got) != 1 || len(leftOut) != 1 {
		t.Errorf("a script gives %q, leaving out %q", got, leftOut)
	}
}

func TestOnlyAnEmptyFileInsideIsAPauseFile(t *testing.T) {
	outside := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(os.Mkdir(outside+"/in", 0o700))
	t.Chdir(outside + "/in")
	for name, content := range map[string]string{"paused": "", "data": "x", "../above": ""} {
		check(os.WriteFile(name, []byte(content), 0o600))
	}
	check(os.Symlink("paused", "link"))
	self := procfs.PID(os.Getpid())
	for _, name := range []string{"data", "../above", "link", "missing"} {
		if _, err := FindPauseFile(self, name); err == nil {
			t.Errorf("%s is taken for a pause file", name)
		}
	}
	file, err := FindPauseFile(self, NamedPauseFile([]string{"-XX:PauseAtStartupFile=data", "-XX:PauseAtStartupFile=paused"}))
	check(err)
	check(file.Remove())
	if _, err := os.Stat("paused"); !os.IsNotExist(err) {
		t.Errorf("the pause file is still there: %v", err)
	}
}
