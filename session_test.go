package jsa_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

const askedEntries = 500

// startAsked starts a JVM that does not collect, so that the weak referent stays.
func startAsked(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) *jvmtest.JVM {
	flags := []string{"-Xint", "-Xms256m", "-Xmx256m", "-Xmn64m"}
	if gc == jvmtest.GenZGC {
		flags = []string{"-Xint", "-Xms32m", "-Xmx1g", "-XX:+UnlockDiagnosticVMOptions", "-XX:-ZProactive"}
	}
	return jdk.Start(t, jvmtest.Fixture{Class: "Asked", Flags: jdk.Flags(gc, flags...)})
}

// must ends the test on an error: must(f())(t).
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func sessionOf(t *testing.T, vm *jvmtest.JVM) *jsa.Session {
	s := must(jsa.OpenPIDSession(t.Context(), vm.PID, jsa.Options{}))(t)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func saveSnapshot(t *testing.T, vm *jvmtest.JVM) string {
	jvm, file := must(jsa.OpenPID(vm.PID, jsa.Options{}))(t), must(os.Create(filepath.Join(t.TempDir(), "snapshot")))(t)
	_, err := jvm.Snapshot(t.Context(), file)
	return must(file.Name(), errors.Join(err, file.Close(), jvm.Close()))(t)
}

func vias(p jsa.Path) (all []string) {
	for _, step := range p.Steps {
		all = append(all, step.Via)
	}
	return all
}

func checkHeap(t *testing.T, s *jsa.Session) {
	ctx, v := t.Context(), s.View()
	cache, entry, shared := v.Eval("Asked.cache"), v.Eval("Asked.cache[3]"), v.Eval("Asked.SHARED")
	each := entry.Size() + entry.Ref("data").Size()
	whole := cache.Size() + askedEntries*each
	if got := must(s.Retained(ctx, cache))(t); got != whole || each < 8000 {
		t.Errorf("the cache retains %d, want %d", got, whole)
	}
	if top := must(s.Holders(ctx, 2))(t); len(top) != 2 || top[0].Path != "Asked.cache" || top[0].Retained != whole || top[0].Object.Address() != cache.Address() {
		t.Errorf("the holders are %+v", top)
	}
	if under := must(s.HoldersUnder(ctx, cache, 0))(t); len(under) != 1 || under[0].Count != askedEntries || under[0].Retained != askedEntries*each || under[0].Object.Class() != entry.Class() {
		t.Errorf("under the cache is %+v", under)
	}

	path := must(s.Path(ctx, entry.Ref("data")))(t)
	if !slices.Equal(vias(path), []string{"Asked.cache", "[3]", "data"}) || path.Strength != jsa.Strong || path.Steps[1].Object.Address() != entry.Address() {
		t.Errorf("the path is %+v", path)
	}
	for _, c := range []struct {
		of        jsa.Object
		instances int64
		vias      []string
	}{{entry, askedEntries, []string{"Asked.cache", "[*]"}}, {cache, 1, []string{"Asked.cache"}}, {v.Eval("Asked.lambda"), 1, []string{"Asked.lambda"}}} {
		if paths := must(s.Paths(ctx, c.of.Class(), 0))(t); len(paths) != 1 || paths[0].Instances != c.instances || !slices.Equal(vias(paths[0]), c.vias) {
			t.Errorf("the paths to %s are %+v", c.of.Class().Name(), paths)
		}
	}

	referrers := must(s.Referrers(ctx, shared, 0))(t)
	if len(referrers) != 2 || referrers[0].Via != "shared" || referrers[0].References != askedEntries || referrers[1].Via != "Asked.SHARED" {
		t.Fatalf("the referrers are %+v", referrers)
	}
	var want, got []jsa.Address
	for o := range must(v.Objects(entry.Class()))(t) {
		want = append(want, o.Address())
	}
	for _, o := range referrers[0].Examples {
		got = append(got, o.Address())
	}
	if !slices.Equal(got, want) || len(want) != askedEntries {
		t.Errorf("the referrers are %v, and the entries %v", got, want)
	}
}

func checkWeakReferent(t *testing.T, s *jsa.Session) {
	ctx, referent := t.Context(), s.View().Eval("Asked.weak.referent")
	path, referrers := must(s.Path(ctx, referent))(t), must(s.Referrers(ctx, referent, 1))(t)
	if retained := must(s.Retained(ctx, referent))(t); retained != 0 || path.Strength != jsa.Weak || len(referrers) != 1 || referrers[0].Strength != jsa.Weak {
		t.Errorf("a weak referent retains %d, and has %+v and %+v", retained, path, referrers)
	}
	for o := range must(s.View().Objects(referent.Class()))(t) {
		if o.Address() == referent.Address() {
			t.Error("a weak referent is among the reachable objects")
		}
	}
}

func checkThreads(t *testing.T, s *jsa.Session, vm *jvmtest.JVM, withLocks bool) {
	var got []string
	threads := must(s.Threads(t.Context(), jsa.ThreadOptions{}))(t)
	slices.SortFunc(threads, func(a, b jsa.Thread) int { return strings.Compare(a.Name, b.Name) })
	for _, thread := range threads {
		if thread.Name != "one" && thread.Name != "waiter" {
			continue
		}
		var holds []string
		for _, lock := range thread.Holds {
			holds = append(holds, lock.Class().Name())
		}
		own := thread.Frames[slices.IndexFunc(thread.Frames, func(f jsa.Frame) bool { return f.Class == "Asked" && f.File == "Asked.java" && f.Line > 0 })]
		line := fmt.Sprintln(must(thread.Object.Ref("name").Text())(t), thread.State, thread.Daemon, own.Method)
		if got = append(got, line); withLocks {
			got = append(got, fmt.Sprintln(holds, thread.Awaits.Class().Name(), thread.OwnerID, thread.Deadlocked))
		}
	}
	want := []string{"one BLOCKED true lock\n", fmt.Sprintln("[Asked$Left] Asked$Right", vm.Truth.Int(t, "other"), true), "waiter WAITING true await\n", "[] java.lang.Class 0 false\n"}
	if !withLocks {
		want = []string{want[0], want[2]}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if vm.JDK.Release >= 21 {
		all, virtual := must(s.Threads(t.Context(), jsa.ThreadOptions{Virtual: true}))(t), s.View().Eval("Asked.virtual")
		if i := slices.IndexFunc(all, func(t jsa.Thread) bool { return t.Virtual }); i < 0 || all[i].Object.Address() != virtual.Address() || len(all[i].Frames) == 0 {
			t.Errorf("want the virtual thread among %+v", all)
		}
	}
}

func TestASessionAnswersFromOneMoment(t *testing.T) {
	jvmtest.EachCollector(t, jvmtest.Set{"8", "25"}, []jvmtest.Collector{jvmtest.G1, jvmtest.GenZGC}, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := startAsked(t, jdk, gc)
		live, snapshot, dump := sessionOf(t, vm), saveSnapshot(t, vm), filepath.Join(t.TempDir(), "dump.hprof")
		pause := live.Report().Pause
		vm.Jcmd(t, "GC.heap_dump", dump)
		vm.Send(t, "drop")
		vm.Kill()
		for name, s := range map[string]*jsa.Session{
			"live": live, "snapshot": must(jsa.OpenFileSession(t.Context(), snapshot, jsa.Options{}))(t), "dump": must(jsa.OpenFileSession(t.Context(), dump, jsa.Options{}))(t),
		} {
			t.Run(name, func(t *testing.T) {
				checkThreads(t, s, vm, name != "dump")
				if checkHeap(t, s); name != "dump" {
					checkWeakReferent(t, s)
				}
				if err, report := s.Close(), s.Report(); err != nil || !report.Complete || (report.Pause > 0) != (s == live) || s == live && report.Pause != pause {
					t.Errorf("%v, %+v", err, report)
				}
			})
		}
	})
}

// questions asks each question once, and returns the errors.
func questions(ctx context.Context, s *jsa.Session, o jsa.Object) []error {
	errs := make([]error, 7)
	_, errs[0] = s.Retained(ctx, o)
	_, errs[1] = s.HoldersUnder(ctx, o, 1)
	_, errs[2] = s.Path(ctx, o)
	_, errs[3] = s.Referrers(ctx, o, 1)
	_, errs[4] = s.Paths(ctx, o.Class(), 1)
	_, errs[5] = s.Holders(ctx, 1)
	_, errs[6] = s.Threads(ctx, jsa.ThreadOptions{})
	return errs
}

// aboutAnObject is how many of the questions come first and take an object.
const aboutAnObject = 4

func checkAll(t *testing.T, errs []error, want error) {
	t.Helper()
	for i, err := range errs {
		if !errors.Is(err, want) {
			t.Errorf("call %d: %v, want %v", i, err, want)
		}
	}
}

func TestASessionSurvivesMistakesAndEndedContexts(t *testing.T) {
	vm := startAsked(t, jvmtest.Any(t), jvmtest.Serial)
	s, other := sessionOf(t, vm), sessionOf(t, vm)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	cache := s.View().Eval("Asked.cache")

	errs := questions(ended, s, cache)
	_, err := jsa.OpenPIDSession(ended, vm.PID, jsa.Options{})
	checkAll(t, append(errs, err), jsa.ErrTimeLimit)
	checkAll(t, append(errs, err), context.Canceled)
	checkAll(t, questions(t.Context(), s, jsa.Object{})[:aboutAnObject], jsa.ErrNull)
	checkAll(t, questions(t.Context(), s, s.View().Eval("Asked.["))[:aboutAnObject], jsa.ErrExpression)
	checkAll(t, questions(t.Context(), other, cache)[:aboutAnObject+1], jsa.ErrNoSuch)
	_, err = jsa.OpenFileSession(t.Context(), filepath.Join(t.TempDir(), "absent"), jsa.Options{})
	checkAll(t, []error{err}, jsa.ErrNotFound)
	checkHeap(t, s)
}

func TestAClosedSessionFailsCleanly(t *testing.T) {
	s := sessionOf(t, startAsked(t, jvmtest.Any(t), jvmtest.Serial))
	v := s.View()
	cache, name := v.Eval("Asked.cache"), v.Eval("java.lang.System.lineSeparator")
	var started, ended sync.WaitGroup
	for range 4 {
		started.Add(1)
		ended.Go(func() {
			err := errors.Join(questions(t.Context(), s, cache)...)
			for started.Done(); err == nil; {
				err = errors.Join(append(questions(t.Context(), s, cache), cache.Element(1).Object().Err())...)
			}
			if _, panicked := errors.AsType[*jsa.PanicError](err); panicked || !errors.Is(err, jsa.ErrClosed) {
				t.Errorf("while it is closed: %v", err)
			}
		})
	}
	started.Wait()
	checkAll(t, []error{s.Close(), s.Close()}, nil)
	ended.Wait()

	_, textErr := name.Text()
	_, fieldsErr := name.Class().Fields()
	_, walkErr := v.Histogram()
	reads := []error{textErr, fieldsErr, walkErr, v.Eval("Asked.cache").Err(), cache.Element(0).Object().Err(), v.Read(make([]byte, 1), cache.Address())}
	checkAll(t, append(questions(t.Context(), s, cache), reads...), jsa.ErrClosed)
	limit, _ := v.Flag("MaxHeapSize")
	if member, _ := v.Member("Klass::_name"); limit != "268435456" || member.Type != "Symbol*" || name.Class().Name() != "java.lang.String" {
		t.Errorf("what needs no reading is %q, %+v and %q", limit, member, name.Class().Name())
	}
}

func TestASessionOutlivesTheLossOfItsFile(t *testing.T) {
	name := saveSnapshot(t, startAsked(t, jvmtest.Any(t), jvmtest.Serial))
	s := must(jsa.OpenFileSession(t.Context(), name, jsa.Options{}))(t)
	cache := s.View().Eval("Asked.cache")
	checkAll(t, []error{os.Truncate(name, 0)}, nil)
	for i, err := range append(questions(t.Context(), s, cache), cache.Element(0).Object().Err()) {
		if err == nil {
			t.Errorf("call %d has an answer", i)
		}
	}
	checkAll(t, []error{s.Close()}, nil)
}
