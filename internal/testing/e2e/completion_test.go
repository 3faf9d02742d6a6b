package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// The main class has a name that a shell would expand.
const completedSource = `public class Tab$HOME {
    static class Inner {}
    public static void main(String[] args) throws Exception {
        Object[] kept = {new Inner(), new Object() {}, new Inner[1], (Runnable) () -> {}};
        System.out.println("READY");
        System.in.read();
    }
}`

// Under strace a stop shows as a ptrace call, as the last line proves. Its log also has threads that ended in mid-call.
// On a loaded machine the 2 s that a Tab allows itself can run out, and it then offers nothing, as it must with 1ns.
const completionScript = `
watched() { strace -f --seccomp-bpf -qq -e trace=ptrace -e signal=none -A -o calls jsa "$@"; }
ask() { watched __complete --timeout 1m "$@" 2>/dev/null | tr '\n' ' '; echo; }
ask histo ''
ask histo --live 42
ask histo ./co
ask trace gc ''
ask flags ''
ask layout Tab
ask layout java.util.HashMap.No
ask inspect ConcurrentHashMap.Nod
ask layout Tab.HOME ''
ask histo 4242 ''
ask completion z
ask layout --timeout 1ns Tab
sed -n /PTRACE_/p calls
watched classes Tab 4242 >/dev/null; grep -q PTRACE_ calls`

func TestCompletion(t *testing.T) {
	t.Parallel()
	needToRun(t, "strace", "true")
	out := runBeside4242(t, jvmtest.Fixture{Class: "Tab$HOME", Source: completedSource}, completionScript)
	// The number is cobra's directive: 0 lets the shell offer files, 4 does not, and 6 also adds no space.
	const pid = "4242\tTab_HOME :4 "
	want := []string{
		pid, pid, ":0 ", pid, pid, "Tab.HOME Tab.HOME.Inner :4 ", "java.util.HashMap.Node :4 ", "ConcurrentHashMap.Node :6 ", pid, ":4 ", "zsh :4 ", ":4 ", "",
	}
	if got := strings.Split(out, "\n"); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
