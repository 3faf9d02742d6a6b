package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// psScript is pid 1 of a namespace. It starts a JVM, one that is suspended in a container, and a
// process that is only named like one. Without capabilities jsa may not read JVMs that have some.
const psScript = `set -e
jsa=$1 java=$2; shift 2
mkfifo idle one two; exec 3<>idle
"$java" -XX:+UseSerialGC "$@" plain <&3 >one &
echo $! >plain.pid
unshare --pid --mount-proc --fork "$java" -XX:+UseParallelGC "$@" contained <&3 >two &
cp "$(command -v cat)" java; ./java <&3 &
grep -q READY one; grep -q READY two
"$jsa" ps -q >quiet
kill -STOP $(grep -vxf plain.pid quiet)
"$jsa" ps --json >all
"$jsa" ps >text
setpriv --bounding-set -all --inh-caps -all "$jsa" ps --json >refused`

func TestPs(t *testing.T) {
	t.Parallel()
	unshare := []string{"unshare", "--map-root-user", "--pid", "--mount-proc", "--kill-child"}
	needToRun(t, append(unshare, "setpriv", "--bounding-set", "-all", "true")...)
	jdk := jvmtest.Need(t, "21")
	args := slices.Concat(unshare, []string{
		"sh", "-c", psScript, "sh", jvmtest.Binary(t), jdk.Tool("java"),
		"-Xmx32m", "-Xint", "-XX:-UsePerfData", "-cp", jvmtest.Fixture{Class: "Idle"}.Compile(t), "Idle",
	})
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir = t.TempDir()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	output := func(name string) string {
		data, err := os.ReadFile(filepath.Join(cmd.Dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	type result struct {
		jvmtest.Outcome
		JVMs []struct {
			PID                                        int
			User, Command, Program, Collector, Problem string
			JavaVersion                                string `json:"java_version"`
		}
	}
	all := jvmtest.Decode[result](t, jvmtest.Result{Stdout: output("all")})
	refused := jvmtest.Decode[result](t, jvmtest.Result{Stdout: output("refused")})
	if len(all.JVMs) != 2 || !all.Complete || all.PauseMS != 0 || output("quiet") != fmt.Sprintf("%d\n%d\n", all.JVMs[0].PID, all.JVMs[1].PID) {
		t.Fatalf("want two JVMs, got %+v and the pids %q", all, output("quiet"))
	}
	if got := fmt.Sprintln(all.JVMs[0].PID); got != output("plain.pid") {
		t.Errorf("the first JVM has the pid %s, got %s", output("plain.pid"), got)
	}
	for i, want := range []struct{ program, collector string }{{"Idle plain", "Serial"}, {"Idle contained", "Parallel"}} {
		got := all.JVMs[i]
		if got.Program != want.program || got.Collector != want.collector || got.User != "root" || !strings.HasPrefix(got.JavaVersion, "21") ||
			!strings.HasPrefix(got.Command, jdk.Tool("java")) || !strings.Contains(output("text"), want.program) {
			t.Errorf("want %v, got %+v and\n%s", want, got, output("text"))
		}
	}
	// With its mappings closed, the impostor cannot be told from a JVM.
	listed := 0
	for _, got := range refused.JVMs {
		if strings.HasPrefix(got.Program, "Idle ") && got.Collector == "" && got.Problem != "" {
			listed++
		}
	}
	if listed != 2 || len(refused.Warnings) != 1 {
		t.Errorf("want both JVMs and a warning without rights, got %+v", refused)
	}
}

func TestPsFindsAJVMWhoseFirstThreadHasEnded(t *testing.T) {
	t.Parallel()
	const script = `jsa=$1; shift
mkfifo idle out; exec 3<>idle
END_FIRST_THREAD=1 "$@" <&3 >out &
grep -q READY out
until grep -q zombie /proc/$!/status; do sleep 0.01; done
test "$("$jsa" ps -q)" = $!
"$jsa" ps
"$jsa" inspect Still.ITEMS.size "${1##*/}"`
	unshare := []string{"unshare", "--map-root-user", "--pid", "--mount-proc", "--kill-child"}
	needToRun(t, append(unshare, "true")...)
	jdk := jvmtest.Any(t)
	out := runIn(t, t.TempDir(), nil, slices.Concat(unshare, []string{
		"sh", "-ec", script, "sh", jvmtest.Binary(t), jdk.CompileC(t, "embed.c", "-ldl", "-pthread"), libjvmOf(t, jdk), "Still",
		"-Xmx48m", "-Xint", "-XX:-UsePerfData", "-XX:+UseSerialGC", "-Djava.class.path=" + jvmtest.Fixture{Class: "Still"}.Compile(t),
	})...)
	checkMentions(t, out, "Serial", " embed.c.out ", fmt.Sprint(stillItems))
}
