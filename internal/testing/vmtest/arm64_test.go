package vmtest

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/internal/testing/guest"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// medleyFlags have the fixtures' warmed-up methods compiled by the time that their threads call them.
const medleyFlags = ` -Xmx128m -XX:+UnlockDiagnosticVMOptions -XX:+ShowHiddenFrames -XX:-BytecodeVerificationRemote -Xbatch -XX:-TieredCompilation
	-XX:CompileThreshold=1000 -XX:-UseOnStackReplacement -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,Stacks::* -XX:CompileCommand=compileonly,Roots::*
	-XX:CompileCommand=compileonly,Medley$Calls::* -XX:CompileCommand=exclude,Stacks::rest -XX:CompileCommand=inline,Stacks::inlined
	-XX:CompileCommand=exclude,Medley$Calls::interpreted -XX:CompileCommand=dontinline,Medley$Calls::* `

// recordOnARM64 boots the guest, and returns the directory with what it has brought back.
// JSA_ARM64_JDK names the home of another arm64 JDK than Debian's, and JSA_ARM64_FLAGS another collector.
func recordOnARM64(t *testing.T) string {
	machine := guest.Machine{Arch: guest.ARM64, Results: t.TempDir()}
	args, home := filepath.Join(t.TempDir(), "args"), "/usr/lib/jvm/java-17-openjdk-arm64"
	machine.Files = map[string]string{"/usr/local/bin/jsa": machine.Build(t, "./cmd/jsa"), "/java.args": args}
	if other := os.Getenv("JSA_ARM64_JDK"); other != "" {
		home = "/opt/jdk"
		machine.Files[home] = other
	} else {
		machine.Packages = []string{"openjdk-17-jre-headless"}
	}
	var classPath []string
	for _, class := range append(medley, "Medley") {
		classPath = append(classPath, "/opt/"+class)
		machine.Files["/opt/"+class] = jvmtest.Fixture{Class: class}.Compile(t)
	}
	line := home + "/bin/java" + medleyFlags + cmp.Or(os.Getenv("JSA_ARM64_FLAGS"), "-XX:+UseG1GC") + " -cp " + strings.Join(classPath, ":") + " Medley"
	check(t, os.WriteFile(args, []byte(line), 0o644))
	machine.Test(t, "./internal/testing/vmtest", "-test.run=TestRecordInGuest")
	return machine.Results
}

func TestARM64(t *testing.T) {
	if os.Getenv("JSA_VM") == "" {
		t.Skip("run by `make test-vm`")
	}
	t.Parallel()
	dir := recordOnARM64(t)
	text, err := os.ReadFile(filepath.Join(dir, "record.json"))
	check(t, err)
	var r record
	check(t, json.Unmarshal(text, &r))

	for _, question := range questions {
		t.Run(question, func(t *testing.T) {
			live := r.Answers[question]
			saved := jvmtest.Run(t, append(strings.Fields(question), filepath.Join(dir, "snapshot.jsa"), "--json")...)
			t.Run("live", func(t *testing.T) { judges[question](t, r.Truth, complete(t, live)) })
			t.Run("snapshot", func(t *testing.T) {
				judges[question](t, r.Truth, complete(t, saved))
				if diff := gocmp.Diff(lasting(t, live), lasting(t, saved)); diff != "" {
					t.Errorf("-in the guest +from the snapshot:\n%.2000s", diff)
				}
			})
		})
	}
	t.Run("memory", func(t *testing.T) {
		table := jvmtest.Decode[struct {
			RSS   int64 `json:"rss_bytes"`
			Parts []struct {
				Name     string
				Resident int64 `json:"resident_bytes"`
			}
		}](t, complete(t, jvmtest.Run(t, "memory", filepath.Join(dir, "snapshot.jsa"), "--json")))
		for _, part := range table.Parts {
			if part.Name == "other" && part.Resident > table.RSS/50 || part.Name != "other" && part.Resident == 0 {
				t.Errorf("%s has %d of %d bytes", part.Name, part.Resident, table.RSS)
			}
		}
	})
	t.Run("dump", func(t *testing.T) {
		complete(t, r.Answers[askDump])
		judgeDump(t, r.Truth, filepath.Join(dir, "heap.hprof"))
	})
	t.Run("profile", func(t *testing.T) {
		for _, sampler := range samplers {
			judgeProfile(t, complete(t, r.Answers[askProfile(sampler)]), filepath.Join(dir, sampler+".folded"))
		}
	})
	t.Run("trace", func(t *testing.T) {
		if got := r.Answers[askTrace]; got.Exit != 1 || strings.Count(got.Stderr, "\n") != 1 || !strings.Contains(got.Stderr, "only on x86-64") {
			t.Errorf("want a refusal in one line from %v", got)
		}
	})
}

func complete(t *testing.T, r jvmtest.Result) jvmtest.Result {
	t.Helper()
	if r.Exit != 0 || !jvmtest.Decode[jvmtest.Outcome](t, r).Complete {
		t.Fatalf("want a complete answer from %v", r)
	}
	return r
}

// lasting returns the keys of an answer that a snapshot must repeat. Times pass, the RSS changes, and only the kernel knows
// what threads have used and what the JVM's own are called.
func lasting(t *testing.T, r jvmtest.Result) map[string]any {
	answer := jvmtest.Decode[map[string]any](t, r)
	for _, key := range []string{"pause_ms", "uptime_ms", "rss_bytes", "time", "usage", "vm_threads", "warnings"} {
		delete(answer, key)
	}
	collections, _ := answer["gc"].(map[string]any)
	delete(collections, "paused_percent")
	// A thread whose timed wait has just ended is one instruction further than while it waits, in the same function.
	threads, _ := answer["threads"].([]any)
	for _, thread := range threads {
		if frames, _ := thread.(map[string]any)["frames"].([]any); len(frames) > 0 {
			top, _ := frames[0].(map[string]any)["native"].(map[string]any)
			delete(top, "pc")
			delete(top, "offset")
		}
	}
	return answer
}
