package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

const (
	sudoRefused = 3
	sudoSecret  = "open sesame"
)

// sudoFixture idles, or runs its arguments with its own pid appended. Its name is unique on the machine.
func sudoFixture() jvmtest.Fixture {
	class := fmt.Sprintf("Vault%d", os.Getpid())
	return jvmtest.Fixture{Class: class, Source: `import java.util.*;
public class ` + class + ` {
    static String secret = "` + sudoSecret + `";
    public static void main(String[] args) throws Exception {
        if (args.length == 0) Fixture.serve();
        List<String> command = new ArrayList<>(Arrays.asList(args));
        command.add(java.lang.management.ManagementFactory.getRuntimeMXBean().getName().split("@")[0]);
        Process jsa = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        for (int c; (c = jsa.getInputStream().read()) >= 0; ) System.out.write(c);
        System.out.flush();
        System.exit(jsa.waitFor());
    }
}`}
}

func TestSudo(t *testing.T) {
	t.Parallel()
	// They take turns, since a class's name must fit one JVM.
	t.Run("sudo", func(t *testing.T) { checkSudo(t, "", "a password is required") })
	t.Run("sudo-rs", func(t *testing.T) { checkSudo(t, sudoRS(t), "I'm afraid I can't do that") })
}

// checkSudo takes the words with which this sudo denies a command.
func checkSudo(t *testing.T, rs, denial string) {
	jdk, fixture := jvmtest.Any(t), sudoFixture()
	h := newSudoHost(t, jdk, fixture.Compile(t), rs)
	pid, class := jdk.Start(t, fixture).Target(), fixture.Class
	secret := class + ".secret"

	t.Run("metadata rule allows", func(t *testing.T) {
		h.run(t, sudoRefused, "metadata", "jsa", "histo", pid)
		for _, args := range [][]string{
			{"--sudo", "histo", "--top", "0", pid},
			{"histo", "--live", class, "--sudo=true", "--timeout", "60s"},
			{"layout", "--sudo", class, class},
			{"layout", "--static", class, pid, "--sudo"},
		} {
			r := h.run(t, 0, "metadata", append([]string{"jsa"}, args...)...)
			if !strings.Contains(r.Stdout, "java.lang.") && !strings.Contains(r.Stdout, class) || strings.Contains(r.Stdout, sudoSecret) || strings.Count(r.Stderr, "paused") != 1 {
				t.Errorf("want classes, no value and the pause from %v", r)
			}
		}
		for _, args := range [][]string{{"--json", "compressed-refs", "--decode=0x0", pid}, {"layout", "java.util.HashMap$Node", pid, "--json"}, {"layout", "--json", "int[]", pid}, {"doctor", "--json", pid}} {
			if r := h.run(t, 0, "metadata", append([]string{"jsa", "--sudo"}, args...)...); !jvmtest.Decode[jvmtest.Outcome](t, r).Complete {
				t.Errorf("want a complete answer from %v", r)
			}
		}
		for _, line := range []string{"classes java.*", "classes --top 5", "loaders --top=0", "vmstructs Klass"} {
			h.run(t, 0, "metadata", strings.Fields("sudo -n jsa metadata "+line+" "+pid)...)
		}
	})

	if rs == "" {
		t.Run("the rule of earlier releases", func(t *testing.T) {
			checkMentions(t, h.run(t, 0, "earlier", "jsa", "--sudo", "histo", class).Stdout, "java.lang.String")
			h.run(t, 0, "earlier", "sudo", "-n", "jsa", "histo", pid)
			h.run(t, sudoRefused, "earlier", "jsa", "--sudo", "inspect", secret, pid)
		})
	}

	t.Run("hidepid", func(t *testing.T) {
		h := h.hidingProcesses(t, class)
		for _, target := range []string{"1", class} {
			checkMentions(t, h.run(t, sudoRefused, "metadata", "jsa", "histo", target).Stderr, "hidepid", "--sudo")
		}
		checkMentions(t, h.run(t, sudoRefused, "metadata", "jsa", "doctor", "1").Stdout, "hidepid")
		h.run(t, codeBadTarget, "metadata", "jsa", "histo", "99999")
		checkMentions(t, h.run(t, 0, "metadata", "jsa", "ps").Stderr, "hidepid")
		checkMentions(t, h.run(t, 0, "metadata", "jsa", "--sudo", "ps").Stdout, class)
		checkMentions(t, h.run(t, 0, "metadata", "jsa", "--sudo", "histo", "1").Stdout, "java.lang.String")
		checkMentions(t, h.run(t, 0, "full", "jsa", "--sudo", "inspect", secret, class).Stdout, sudoSecret)
	})

	t.Run("progress shows at a terminal only", func(t *testing.T) {
		// The reader makes the work last long enough to be shown.
		slow := "jsa --sudo snapshot " + pid + " -o - | { head -c 2000000; sleep 0.3; cat; } >/dev/null"
		checkMentions(t, h.run(t, 0, "full", "script", "-qec", slow, os.DevNull).Stdout, "writing: ", "paused")
		if r := h.run(t, 0, "full", "sh", "-c", slow); strings.Contains(r.Stderr, "writing: ") || !strings.Contains(r.Stderr, "paused") {
			t.Errorf("want the pause and no progress from %v", r)
		}
	})

	t.Run("metadata rule denies", func(t *testing.T) {
		for _, line := range []string{
			"inspect A.b PID", "instances A PID", "stack PID", "props PID", "dump PID -o x", "shell PID", "histo core", "histo PID PID",
			"histo --max-pause 1h PID", "histo PID --max-pause=1h", "--max-pause 1h histo PID", "histo --tmpdir . PID",
			"layout --max-pause=1h PID", "layout --loader a --max-pause=1h A PID", "classes -ox PID", "--json inspect layout PID",
		} {
			line = strings.ReplaceAll(line, "PID", pid)
			checkMentions(t, h.run(t, 1, "metadata", strings.Fields("sudo -n jsa "+line)...).Stderr, denial)
			h.run(t, codeUsage, "metadata", strings.Fields("sudo -n jsa metadata "+line)...)
		}
	})

	t.Run("no environment", func(t *testing.T) {
		for _, user := range []string{"metadata", "full"} {
			checkMentions(t, h.run(t, 1, user, "sudo", "-n", "SUDO_UID=0", "jsa", "metadata", "histo", pid).Stderr, "not allowed to set")
		}
	})

	t.Run("outcome passes through", func(t *testing.T) {
		checkMentions(t, h.run(t, 0, "full", "jsa", "--sudo", "inspect", secret, class).Stdout, sudoSecret)
		checkSudoFailure(t, h.run(t, codeNoSuch, "full", "jsa", "--sudo", "--json", "layout", "NoSuchClass", pid), "NoSuchClass")
		checkSudoFailure(t, h.run(t, 1, "full", "jsa", "--sudo", "--json", "histo", "--live", "--tmpdir", "missing", pid), "--tmpdir")
	})

	t.Run("the shell", func(t *testing.T) {
		script := func(lines string) string { return fmt.Sprintf("printf '%s' | jsa shell --sudo ", lines) }
		r := h.run(t, 1, "full", "sh", "-c", script(`inspect `+secret+`\nreport -o private/page\n`)+class)
		checkMentions(t, r.Stdout+r.Stderr, sudoSecret, "cannot write private/page: permission denied")
		// The rule would allow a rerun.
		inFile := `cd "$(mktemp -d)" && trap 'rm -r "$PWD"' EXIT && jsa --sudo snapshot ` + pid + " -o snap && "
		checkMentions(t, h.run(t, sudoRefused, "full", "sh", "-c", inFile+script(`version\ndiff --sudo `+pid+`\n`)+"snap").Stdout, "built with")
	})

	t.Run("sudo fails", func(t *testing.T) {
		checkSudoFailure(t, h.run(t, sudoRefused, "metadata", "jsa", "--sudo", "--json", "inspect", secret, pid), pid, "--sudo failed", denial)
		checkSudoFailure(t, h.run(t, sudoRefused, "full", "PATH=/usr/local/bin", "jsa", "--sudo", "--json", "histo", pid), pid, "--sudo failed", "not found")
		if r := h.run(t, codeBadTarget, "nothing", "jsa", "--sudo", "histo", "NoSuch"+class); strings.Contains(r.Stderr, "sudo") {
			t.Errorf("only a refusal may go to sudo: %v", r)
		}
	})

	t.Run("root's files stay hidden", func(t *testing.T) {
		for _, args := range [][]string{{"histo", "private/file"}, {"histo", pid, "--live", "--tmpdir", "private/dir"}} {
			var said [2]string
			for i, suffix := range []string{"", "-missing"} {
				line := strings.Join(args, " ") + suffix
				r := h.run(t, 0, "full", "sh", "-c", "! sudo -n jsa "+line)
				said[i] = strings.ReplaceAll(r.Stderr, "-missing", "")
			}
			if said[0] != said[1] {
				t.Errorf("jsa tells what exists in a closed directory: %q", said)
			}
		}
	})

	t.Run("files are the user's", func(t *testing.T) {
		throughRoot := "/proc/" + h.holder.Target() + "/root/etc/passwd"
		for _, probe := range [][]string{{"sudo", "-n", "my tools/probe"}, {"sudo", "-n", "links/probe"}, {"capable/probe"}} {
			for _, args := range [][]string{{"read", "private/file"}, {"read", "root-group-file"}, {"read", throughRoot}, {"write", "new"}, {"run", "./root-program"}} {
				checkMentions(t, h.run(t, 1, "full", append(probe, args...)...).Stderr, "permission denied")
			}
			h.run(t, 0, "full", append(probe, "read", "jsa-group-file")...)
			h.run(t, 0, "full", append(probe, "own", throughRoot)...)
			h.run(t, 0, "full", append(probe, "write", "public/new")...)
			h.run(t, 0, "full", "sh", "-c", "test -O public/new && test -G public/new && rm public/new")

			state := []string{"sh", "-c", `grep -E '^([UG]id|Groups|Cap(Inh|Prm|Eff|Amb)):' /proc/self/status; cat /proc/self/oom_score_adj; echo "$SUDO_UID"`}
			got := h.run(t, 0, "full", append(append(probe, "run"), state...)...).Stdout
			if want := h.run(t, 0, "full", state...).Stdout; got != want {
				t.Errorf("%q starts a program with\n%swant the user's own\n%s", probe, got, want)
			}
		}
		checkMentions(t, h.run(t, 1, "full", "sudo", "-n", "-u", "nothing", "links/probe", "read", "/etc/passwd").Stderr, "sudo -u")
	})

	t.Run("output is the user's", func(t *testing.T) {
		checkMentions(t, h.run(t, 1, "full", "jsa", "--sudo", "snapshot", pid, "-o", "private/new").Stderr, "permission denied")
		h.run(t, 0, "full", "sh", "-ec", `cd public
			for force in "" --force; do jsa --sudo snapshot $0 -o snap $force; test -O snap; test -G snap; done
			jsa --sudo snapshot $0 -o - >snap; jsa histo snap; rm snap
			mkfifo fifo; cat fifo >snap & jsa --sudo snapshot $0 -o fifo --timeout 2m; wait; jsa histo snap; rm fifo snap`, pid)
		checkMentions(t, h.run(t, 1, "full", "jsa", "--sudo", "inspect", secret, pid, "-o", "private/new").Stderr, "permission denied")
		saved := h.run(t, 0, "full", "sh", "-ec", `cd public; jsa --sudo inspect $0 $1 -o text >/dev/null; test -O text; cat text; rm text`, secret, pid)
		if saved.Stdout != sudoSecret {
			t.Errorf("want the String's text in %v", saved)
		}
	})

	t.Run("ambient capabilities stop at jsa", func(t *testing.T) {
		r := h.run(t, 0, "full", "sudo", "-n", "/bin/sh", "-c",
			"setpriv --reuid full --inh-caps +sys_ptrace --ambient-caps +sys_ptrace links/probe run grep CapEff /proc/self/status")
		checkMentions(t, r.Stdout, "0000000000000000")
	})

	t.Run("a root shell is plain root", func(t *testing.T) {
		h.run(t, 0, "full", "sudo", "-n", "/bin/sh", "-c", h.dir+"/links/probe read private/file")
	})

	t.Run("file capability", func(t *testing.T) {
		checkMentions(t, h.run(t, 0, "full", "capable/jsa", "inspect", secret, pid).Stdout, sudoSecret)
		h.run(t, 0, "full", "capable/jsa", "histo", "--live", class)
		const cannotExecute = 126
		h.run(t, cannotExecute, "nothing", "capable/jsa", "inspect", secret, pid)
	})

	t.Run("a JVM asks about itself", func(t *testing.T) {
		java := []string{"jdk/bin/java", "-Xmx64m", "-XX:-UsePerfData", "-XX:TieredStopAtLevel=1", "-cp", "classes", class, "jsa", "--json", "layout", class}
		h.run(t, sudoRefused, "metadata", java...)
		r := h.run(t, 0, "metadata", append(java, "--sudo")...)
		if got := jvmtest.Decode[struct{ Classes []struct{ Name string } }](t, r).Classes; len(got) != 1 || got[0].Name != class {
			t.Errorf("want the layout of %s from %v", class, r)
		}
	})
}

// checkSudoFailure wants one line on stderr and one error object on stdout, both with the words.
func checkSudoFailure(t *testing.T, r jvmtest.Result, words ...string) {
	t.Helper()
	failure := jvmtest.Decode[struct {
		Error struct {
			Code    int
			Message string
		}
	}](t, r).Error
	if failure.Code != r.Exit || strings.Count(r.Stderr, "\n") != 1 {
		t.Errorf("want the exit code in the object and one line on stderr from %v", r)
	}
	checkMentions(t, failure.Message, words...)
	checkMentions(t, r.Stderr, words...)
}
