package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func needToRun(t *testing.T, command ...string) {
	t.Helper()
	if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		jvmtest.Skip(t, "cannot run "+strings.Join(command, " ")+": "+err.Error()+" "+string(out))
	}
}

var (
	tracedCall = regexp.MustCompile(`(?m)^(\d+) +(\w+)\((.*)$`)
	// The arguments with which each call that could change another process is harmless. SELF is jsa's pid.
	harmlessArguments = map[string]string{
		"ptrace": `^PTRACE_(SEIZE, \d+, NULL, 0\b|INTERRUPT|GETREGSET)`,
		"tgkill": `^SELF,`,
		"openat": `O_RDONLY|"/proc/self/oom_score_adj"|O_TMPFILE`,
	}
	neverCalled = []string{
		"kill", "tkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "pidfd_send_signal", "pidfd_getfd", "process_vm_writev", "process_madvise",
		"open", "openat2", "creat", "connect", "setpriority", "sched_setaffinity", "migrate_pages", "move_pages",
	}
)

func TestHarmNoWriteOrSignalInTheSystemCalls(t *testing.T) {
	t.Parallel()
	needToRun(t, "strace", "true")
	jvmtest.EachCollector(t, jvmtest.Set{"25"}, []jvmtest.Collector{jvmtest.G1, jvmtest.GenZGC}, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		f := arithmetic(jdk, 1)
		f.Flags = jdk.Flags(gc)
		vm, log := jdk.Start(t, f), filepath.Join(t.TempDir(), "trace")
		for _, command := range [][]string{{"layout", "Arithmetic"}, {"inspect", "Arithmetic"}, {"histo"}, {"histo", "--live"}} {
			args := slices.Concat([]string{"-f", "-o", log, jvmtest.Binary(t)}, command, []string{"--max-pause=2m", vm.Target()})
			if out, err := exec.CommandContext(t.Context(), "strace", args...).CombinedOutput(); err != nil {
				t.Fatalf("%v: %v\n%s", command, err, out)
			}
			trace, err := os.ReadFile(log)
			if err != nil {
				t.Fatal(err)
			}
			checkMentions(t, string(trace), "PTRACE_SEIZE, "+vm.Target(), "process_vm_readv(")
			calls := tracedCall.FindAllStringSubmatch(string(trace), -1)
			harmless := map[string]*regexp.Regexp{}
			for name, arguments := range harmlessArguments {
				harmless[name] = regexp.MustCompile(strings.ReplaceAll(arguments, "SELF", calls[0][1]))
			}
			for _, call := range calls {
				if allowed := harmless[call[2]]; slices.Contains(neverCalled, call[2]) || allowed != nil && !allowed.MatchString(call[3]) {
					t.Errorf("%v calls %s", command, call[0])
				}
			}
		}
		checkUnharmed(t, vm)
	})
}

// The script is process 1 of a pid namespace. strace suspends jsa when it arms its timers, which is
// after the look-up and just before the stop. The JVM's pid then passes to another process.
const reusedPIDScript = `
mkfifo in out; exec 3<>in
"$JAVA" -Xmx32m -XX:-UsePerfData -cp "$CLASSES" Idle <in >out & jvm=$!
grep -q READY out
: >trace
strace -f -o trace -e trace=execve,ptrace,process_vm_readv,timer_create -e inject=timer_create:signal=STOP:when=1 \
	"$JSA" histo --max-pause 1h $jvm & strace=$!
until grep -q 'stopped by SIGSTOP' trace; do sleep 0.02; done
read jsa rest <trace
kill -9 $jvm; wait $jvm
echo $((jvm - 1)) >/proc/sys/kernel/ns_last_pid
sleep 600 & [ $! = $jvm ] && echo "the pid is reused"
while kill -CONT $jsa 2>/dev/null; do sleep 0.02; done
wait $strace; echo "exit $?"
echo "calls since: $(sed -n '/stopped by SIGSTOP/,$p' trace | grep -c -e 'ptrace(' -e 'process_vm_readv(')"
`

func TestHarmReusedPIDIsNotTouched(t *testing.T) {
	t.Parallel()
	unshare := []string{"unshare", "--map-root-user", "--pid", "--kill-child", "--mount-proc"}
	needToRun(t, append(unshare, "strace", "sh", "-c", "echo 9 >/proc/sys/kernel/ns_last_pid")...)
	env := []string{"PATH=/usr/bin:/bin", "JSA=" + jvmtest.Binary(t), "JAVA=" + jvmtest.Any(t).Tool("java"), "CLASSES=" + jvmtest.Fixture{Class: "Idle"}.Compile(t)}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, unshare[0], append(unshare[1:], "sh", "-c", reusedPIDScript)...)
	cmd.Dir, cmd.Env = t.TempDir(), env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	checkMentions(t, string(out), "the pid is reused", "exited while it was being read", "exit 4", "calls since: 0")
}
