package jvmtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A copy of scripts/jdks.sh runs beside an unstable.sh that finds no package, and then this test runs again on the cache that is left.
func TestADroppedReleaseIsListedAsSkipped(t *testing.T) {
	const inner = "JSA_TEST_DROPPED"
	if os.Getenv(inner) != "" {
		Need(t, Next)
		t.Fatal("the dropped release is still found")
	}
	skipIfShort(t)
	if _, err := os.Stat("/etc/debian_version"); err != nil {
		Skip(t, "only Debian fetches from its unstable suite")
	}
	root, err := moduleRoot()
	check(t, err)
	dir := t.TempDir()
	const script = `set -eu
cp "$1/scripts/jdks.sh" .; printf '#!/bin/sh\nexit 3\n' >unstable.sh; chmod +x unstable.sh
# With these at hand the script fetches nothing else.
for file in stale/bin/javac other/bin/javac jsa/h2/usr/share/java/h2.jar jsa/visualvm/$(sed -n 's/^heap_jar=//p' jdks.sh); do
	install -D /dev/null "$file"
done
mkdir jsa/jdks; ln -s "$PWD/stale" jsa/jdks/$JSA_JDKS
JAVA_HOME=$PWD/other ./jdks.sh
"$2" -test.run "^$3\$"; cat skipped`
	self, err := os.Executable()
	check(t, err)
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script, "sh", root, self, t.Name())
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), inner+"=1", "CI=true", "JSA_TIER=", "JSA_JDKS="+Next, "XDG_CACHE_HOME="+dir, "JSA_SKIPPED="+filepath.Join(dir, "skipped"))
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), t.Name()+": Debian's unstable suite has dropped JDK "+Next) {
		t.Errorf("%v:\n%s", err, out)
	}
}
