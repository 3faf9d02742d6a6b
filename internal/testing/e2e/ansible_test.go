package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// playScript runs in a private pid and mount namespace, beside the JVM 4242. It adds a second one,
// and a third that strace holds, so that jsa cannot stop it.
const playScript = `
another() { echo $(($1 - 1)) >/proc/sys/kernel/ns_last_pid; shift; "$@" <&3 >.out & grep -q READY <&4; }
another 5000 "$@" 7777
another 5999 strace -DD -f -qq -e trace=none -o /dev/null "$@"
mount -t tmpfs tmpfs /usr/local/bin
cd "$PLAY"; mkdir bin; cp "$(command -v jsa)" bin
printf '[java]\nweb1 ansible_connection=local ansible_python_interpreter=auto_silent\n' >inventory
HOME=$PLAY ANSIBLE_REMOTE_TEMP=$PLAY/remote LC_ALL=C.UTF-8 ansible-playbook -i inventory histo.yml </dev/null
`

func TestAnsibleRecipe(t *testing.T) {
	jvmtest.Slow(t)
	t.Parallel()
	needToRun(t, "sh", "-c", "command -v ansible-playbook && command -v strace")
	recipe := regexp.MustCompile("(?s)```yaml[^\n]*\n(.*?)```").FindStringSubmatch(manualPages(t)["docs/fleet.md"])
	if recipe == nil {
		t.Fatal("docs/fleet.md has no playbook")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "histo.yml"), []byte(recipe[1]), 0o644); err != nil {
		t.Fatal(err)
	}
	log := runBeside4242(t, jvmtest.Fixture{Class: "Holders"}, "PLAY='"+dir+"'"+playScript)
	if !strings.Contains(log, "ignored=1") {
		t.Errorf("the JVM that could not be stopped is not reported:\n%s", log)
	}
	if files := runIn(t, dir, nil, "sh", "-c", "echo *.json"); files != "web1-4242.json web1-5000.json web1-5999.json\n" {
		t.Fatalf("want a file for each JVM, got %s%s", files, log)
	}
	saved := func(pid string) jvmtest.Result {
		return jvmtest.Result{Stdout: runIn(t, dir, nil, "cat", "web1-"+pid+".json")}
	}
	for pid, want := range map[string]int64{"4242": 0, "5000": 7777} {
		got := jvmtest.Decode[histoResult](t, saved(pid))
		if links := got.rows().ByName()["Holders$Link"].Instances; links != want || !got.Complete {
			t.Errorf("JVM %s made %d links, and its file has %d: %v", pid, want, links, saved(pid))
		}
	}
	if got := jvmtest.Decode[struct{ Error struct{ Message string } }](t, saved("5999")).Error.Message; !strings.Contains(got, "strace") {
		t.Errorf("want the reason in %v", saved("5999"))
	}
}
