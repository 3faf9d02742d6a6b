package vmtest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/guest"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// medley lists the fixtures that share the guest's JVM. Roots comes last, since Stacks would collect its garbage.
var medley = []string{"Pointers", "Still", "Stacks", "Roots"}

// questions are put to the JVM at rest, and again to its snapshot on the host.
var questions = slices.Sorted(maps.Keys(judges))

// record is what the guest brings back.
type record struct {
	Truth   jvmtest.Truth
	Answers map[string]jvmtest.Result
}

// TestRecordInGuest only asks. The host judges the answers, which is quicker there.
func TestRecordInGuest(t *testing.T) {
	if !guest.Inside() {
		t.Skip("run by TestARM64")
	}
	check(t, os.Mkdir(guest.Results, 0o755))
	t.Chdir(guest.Results)
	line, err := os.ReadFile("/java.args")
	check(t, err)
	args := strings.Fields(string(line))
	java := exec.Command(args[0], args[1:]...)
	java.Stderr = os.Stderr
	in, err := java.StdinPipe()
	check(t, err)
	out, err := java.StdoutPipe()
	check(t, err)
	check(t, java.Start())
	defer func() { _ = java.Process.Kill(); _ = java.Wait() }()
	// The one processor must not all go to the busy threads. Each jsa inherits this thread's priority.
	runtime.LockOSThread()
	check(t, syscall.Setpriority(syscall.PRIO_PROCESS, 0, -20))

	r, lines := record{jvmtest.Truth{}, map[string]jvmtest.Result{}}, bufio.NewScanner(out)
	start := func(fixture string) {
		began := time.Now()
		_, err := fmt.Fprintln(in, fixture)
		check(t, err)
		for lines.Scan() {
			if lines.Text() == "READY" {
				t.Logf("%s: %.1f s", fixture, time.Since(began).Seconds())
				return
			} else if fact, said := strings.CutPrefix(lines.Text(), "SAY "); said {
				key, value, _ := strings.Cut(fact, "\t")
				r.Truth[key] = value
			} else {
				t.Log(lines.Text())
			}
		}
		t.Fatalf("the JVM has ended: %v", lines.Err())
	}
	ask := func(question string) {
		began := time.Now()
		var stdout, stderr strings.Builder
		cmd := exec.Command("jsa", strings.Fields(fmt.Sprintf("%s %d --json --max-pause 2m", question, java.Process.Pid))...)
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		if err := cmd.Run(); cmd.ProcessState == nil {
			t.Fatal(err)
		}
		r.Answers[question] = jvmtest.Result{Args: strings.Fields(question), Stdout: stdout.String(), Stderr: stderr.String(), Exit: cmd.ProcessState.ExitCode()}
		t.Logf("%s: %.1f s, %v", question, time.Since(began).Seconds(), cmd.ProcessState)
	}
	for _, fixture := range medley {
		start(fixture)
	}
	for _, question := range append(questions, askSnapshot, askDump, askTrace) {
		ask(question)
	}
	start("Medley$Calls")
	// On a loaded host, emulation can be so slow that a profile ends before its first round.
	for _, sampler := range samplers {
		question := askProfile(sampler)
		for empty := true; empty; empty = r.Answers[question].Stdout != "" && jvmtest.Decode[struct{ Samples int }](t, r.Answers[question]).Samples < 2 {
			check(t, os.RemoveAll(sampler+".folded"))
			ask(question)
		}
	}
	text, err := json.Marshal(r)
	check(t, err)
	check(t, os.WriteFile(filepath.Join(guest.Results, "record.json"), text, 0o644))
}

const (
	askSnapshot = "snapshot -o snapshot.jsa"
	askDump     = "dump -o heap.hprof"
	askTrace    = "trace gc"
)

var samplers = []string{"perf", "ptrace"}

func askProfile(sampler string) string {
	return "profile --duration 5s --rate 200 --sampler " + sampler + " -o " + sampler + ".folded"
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
