package hotspot_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/analysis/dump"
	"github.com/jsa-tools/jsa/internal/analysis/estimate"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/analysis/inspect"
	"github.com/jsa-tools/jsa/internal/analysis/layout"
	"github.com/jsa-tools/jsa/internal/analysis/memory"
	"github.com/jsa-tools/jsa/internal/analysis/offheap"
	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/analysis/suspects"
	"github.com/jsa-tools/jsa/internal/analysis/waste"
	"github.com/jsa-tools/jsa/internal/analysis/whatis"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/jvm/malloc"
	"github.com/jsa-tools/jsa/internal/jvm/regions"
	"github.com/jsa-tools/jsa/internal/jvm/selfcheck"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/ptrace"
	"github.com/jsa-tools/jsa/target"
)

var (
	corruptions    = flag.Int("corruptions", 30, "how many times to damage each job on each JVM")
	corruptionSeed = flag.Uint64("corruption-seed", 1, "the seed that picks the damage")
	replayed       = flag.String("replay", "", "a file that a failure has left, to run in place of the search")
)

const (
	// An undamaged job allocates a tenth of this at most, and takes some tens of milliseconds.
	allocationLimit = 256 << 20
	hangLimit       = 30 * time.Second
)

type corruptionJob struct {
	name string
	run  func(*attach.View) error
}

// objectsJob is damaged only in the heap's objects, which would otherwise be one site in a hundred.
const objectsJob = "analyses of objects"

// corruptionJobs is all that is run on damaged memory.
var corruptionJobs = []corruptionJob{
	{"open", reopen},
	{"layout", layOutClasses},
	{"inspect", inspectValues},
	{"walk", walk},
	{"trace", trace},
	{"stack", readStacks},
	{"locals", readLocals},
	{"own threads", readOwnThreads},
	{"native calls", readNativeCalls},
	{"read-outs", readOut},
	{"metaspace", readMetaspace},
	{"malloc", claimChunks},
	{"regions", mapRegions},
	{"owners", divideChunks},
	{"self-check", checkSelf},
	{"stubs and archives", searchStatics},
	{"analyses", analyse},
	{objectsJob, analyse},
}

// reopen goes on to use what it has opened, since damaged tables show only then.
func reopen(v *attach.View) error {
	vm, err := hotspot.Open(v.VM.Target)
	if err != nil {
		return err
	}
	layout.EncodingOf(vm)
	v = lastView(vm, v.VM.Target)
	return errors.Join(walk(v), trace(v))
}

// searchStatics opens the JVM anew, since it looks for its stubs only once.
func searchStatics(v *attach.View) error {
	vm, err := hotspot.Open(v.VM.Target)
	if err == nil {
		vm.Stubs()
		vm.ArchiveProof()(strings.NewReader(""), target.Mapping{Range: target.Range{End: 1}})
	}
	return err
}

func mapRegions(v *attach.View) error {
	m, err := regions.Read(context.Background(), v.GC)
	if err != nil {
		return err
	}
	if memory.Measure(v, m, nil); m.Gaps != nil {
		return errors.New(strings.Join(m.Gaps, "; "))
	}
	return nil
}

func checkSelf(v *attach.View) error {
	if failures := selfcheck.Run(v.VM, selfcheck.Options{Strict: true}); failures != nil {
		return errors.New(strings.Join(failures, "; "))
	}
	return nil
}

func layOutClasses(v *attach.View) error {
	name, _ := classname.Parse("java.util.LinkedHashMap")
	classes, err := name.Lookup(v.Heap, "")
	if err != nil {
		return err
	}
	_, instanceErr := layout.Read(v, classes, false)
	_, staticErr := layout.Read(v, classes, true)
	return errors.Join(instanceErr, staticErr)
}

func inspectValues(v *attach.View) error {
	e, _ := expr.Parse("Damaged")
	_, err := inspect.Query{Expr: e, Limits: inspect.Limits{Depth: 4, Elements: 100, Text: 1000}}.Read(&v.HeapView)
	return err
}

func readOut(v *attach.View) error {
	_, infoErr := readout.ReadInfo(v, time.Now())
	_, propertiesErr := readout.ReadProperties(&v.HeapView)
	_, classesErr := readout.ReadDefined(&v.HeapView)
	_, placeErr := whatis.Place{Address: v.VM.Tables.Library.Data.Start}.Refine(v)
	return errors.Join(infoErr, propertiesErr, classesErr, placeErr)
}

func readMetaspace(v *attach.View) error {
	_, err := v.VM.Metaspace()
	return err
}

func claimChunks(v *attach.View) error {
	ctx := context.Background()
	chunks, err := malloc.Read(ctx, v.VM.Target, target.Range{End: 1 << 56}.Without([]target.Range{v.VM.Reserved}))
	if err != nil {
		return err
	}
	claims := chunks.NewClaims()
	_, err = claims.Reach(ctx, []target.Range{v.VM.Tables.Library.Data})
	if claims.Rest(); chunks.Flaws != nil {
		return errors.New(strings.Join(chunks.Flaws, "; "))
	}
	return errors.Join(err, malloc.Steady(v.VM.Target))
}

func readStacks(v *attach.View) error {
	dump, err := stack.Query{Virtual: true}.Read(v)
	dump.Relate()
	return err
}

func readLocals(v *attach.View) error {
	_, err := stack.Query{Virtual: true, Locals: true, Show: inspect.Limits{Depth: 1, Elements: 10}}.Read(v)
	return err
}

func readNativeCalls(v *attach.View) error {
	threads, err := v.VM.Threads()
	calls := v.VM.NativeCalls()
	calls.Follow(threads)
	for _, t := range threads {
		calls.Now(v.VM.Target, t.ID)
	}
	return err
}

func readOwnThreads(v *attach.View) error {
	threads, err := v.VM.Target.Threads()
	var stackPointers []target.Address
	for _, t := range threads {
		if t.Registers != nil {
			stackPointers = append(stackPointers, t.Registers.SP)
		}
	}
	_, ownErr := v.VM.OwnThreads(stackPointers)
	_, initErr := v.VM.Initializations()
	return errors.Join(err, ownErr, initErr)
}

func walk(v *attach.View) error {
	if !gc.Walkable(v.VM.Collector) {
		_, err := v.GC.Used()
		return err
	}
	_, strictErr := v.GC.Census(heap.CensusOptions{}, false)
	if strictErr != nil {
		_, err := v.GC.Census(heap.CensusOptions{}, true)
		return errors.Join(strictErr, err)
	}
	return nil
}

func trace(v *attach.View) error {
	_, err := index(v, heap.Weak)
	return err
}

func divideChunks(v *attach.View) error {
	ctx := context.Background()
	chunks, err := malloc.Read(ctx, v.VM.Target, nil)
	if err != nil {
		return err
	}
	ix, err := index(v, heap.Live)
	if err != nil {
		return err
	}
	g, err := ix.Holding(ctx, nil)
	if err == nil {
		_, err = offheap.Divide(ctx, g, offheap.Process{Malloc: chunks, Resident: target.TotalSize})
	}
	return err
}

// analyse runs all that takes an index. They share one, since the trace takes longest.
func analyse(v *attach.View) error {
	ix, err := index(v, heap.Weak)
	if err != nil {
		return err
	}
	ctx := context.Background()
	values, _ := expr.Parse("Damaged.values")
	object, _ := holders.ParseSubject("Damaged.values[5]")
	texts, _ := holders.ParseSubject("java.lang.String")
	maps, _ := classname.Parse("java.util.Map")
	var moment dump.Moment
	var errs [12]error
	_, errs[0] = holders.TreeOf(ctx, ix, holders.Query{}, holders.Limits{Depth: 4, Width: 10})
	_, errs[1] = holders.FootprintIn(ctx, ix, holders.Query{Object: &values}, 0)
	_, errs[2] = holders.PathsIn(ctx, ix, object, holders.Query{}, 0)
	_, errs[3] = holders.PathsIn(ctx, ix, texts, holders.Query{}, 10)
	_, errs[4] = waste.Of(ctx, ix, 10)
	_, errs[5] = census.In(ctx, ix).Histogram()
	_, errs[6] = census.In(ctx, ix).Instances(ctx, census.Query{Class: maps, Fields: []expr.Steps{{{Field: "table"}, {Index: 0}}}, Text: 100})
	_, errs[7] = estimate.Of(ctx, ix, fieldmodel.Describe(v.VM), 10)
	classes, _ := ix.Classes()
	moment.Resolved, errs[8] = v.VM.ResolvedReferences(classes)
	_, errs[9] = dump.Write(ctx, ix, moment, io.Discard, dump.Options{})
	_, errs[10] = holders.ReferrersIn(ctx, ix, holders.Query{Object: &values}, holders.ReferrerLimits{Examples: 3})
	_, errs[11] = suspects.Of(ctx, ix, suspects.Options{MaxHeap: 1})
	return errors.Join(errs[:]...)
}

func index(v *attach.View, scope heap.Scope) (*heap.Index, error) {
	frozen, err := v.GC.Freeze(true)
	if err != nil {
		return nil, err
	}
	graph, err := frozen.Graph(v.VM)
	if err != nil {
		return nil, err
	}
	return graph.Index(context.Background(), scope)
}

func lastView(vm *hotspot.VM, t target.Target) *attach.View {
	v := attach.NewView(vm, t)
	v.LastTry = true
	return v
}

// Each job reads a snapshot of a real JVM, in which some words are changed. It may fail, but not panic, hang or allocate without bound.
// Addresses differ between JVMs, so a seed does not repeat a fault. The snapshot and the changes are then kept, and the
// failure prints the command that replays them. For a longer search, add -corruptions 300 -corruption-seed 2.
//
// The cells run one after the other, because allocation is counted for the whole process.
func TestDamagedMemoryGivesAnAnswerOrAnError(t *testing.T) {
	if *replayed != "" {
		replay(t, *replayed)
		return
	}
	var turn sync.Mutex
	type row struct {
		jdk string
		gc  jvmtest.Collector
	}
	jvmtest.EachRow(t, []row{
		{"8", jvmtest.CMS}, {"8", jvmtest.G1}, {"17", jvmtest.G1}, {"17", jvmtest.Shenandoah}, {"17", jvmtest.ZGC},
		{"25", jvmtest.G1}, {"25", jvmtest.Shenandoah}, {"25", jvmtest.GenZGC},
	}, func(t *testing.T, cell row) {
		turn.Lock()
		t.Cleanup(turn.Unlock)
		s := newScene(t, startDamagedFixture(t, jvmtest.Need(t, cell.jdk), cell.gc))
		for i, job := range corruptionJobs {
			t.Run(job.name, func(t *testing.T) { corrupt(t, s, job, rand.New(rand.NewPCG(*corruptionSeed, uint64(i)))) })
		}
	})
}

func startDamagedFixture(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) *jvmtest.JVM {
	return jdk.Start(t, jvmtest.Fixture{Class: "Damaged", Flags: jdk.Flags(gc, "-Xmx64m", "-Xbatch")})
}

func stopDamagedFixture(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) target.Target {
	process, err := ptrace.Open(procfs.PID(startDamagedFixture(t, jdk, gc).PID))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = process.Close() })
	stop, err := process.Stop(t.Context(), time.Hour, &ptrace.Care{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { stop.Release() })
	return stop
}

// rehearse runs a job with no damage, and returns the sites at which it is to be damaged.
func rehearse(t *testing.T, vm *hotspot.VM, job corruptionJob) []*readSite {
	seen := &recorder{Target: vm.Target, byCaller: map[[6]uintptr]*readSite{}}
	v := lastView(vm, seen)
	v.VM.Uncached()
	if err := job.run(v); err != nil {
		t.Fatalf("with no damage: %v", err)
	}
	if job.name != objectsJob {
		return seen.sites
	}
	return slices.DeleteFunc(seen.sites, func(s *readSite) bool { return !s.viewed })
}

func corrupt(t *testing.T, s *scene, job corruptionJob, random *rand.Rand) {
	sites, noticed := rehearse(t, s.vm, job), 0
	for range *corruptions {
		var flips []flip
		for range 1 + random.IntN(3) {
			flips = append(flips, sites[random.IntN(len(sites))].damage(random, s.vm.Target)...)
		}
		if try(t, s.vm, job, flips, func() string { return s.keep(t, job, flips) }) != nil {
			noticed++
		}
	}
	t.Logf("%d sites; %d of %d runs gave an error", len(sites), noticed, *corruptions)
}

// try returns the error of a job on damaged memory, and fails the test for a fault. keep returns the file that repeats that.
func try(t *testing.T, vm *hotspot.VM, job corruptionJob, flips []flip, keep func() string) error {
	v := lastView(vm, &damaged{vm.Target, flips})
	err := watch(func() error { return job.run(v) })
	if err == nil || !errors.Is(err, errFault) && !strings.Contains(err.Error(), "runtime error") {
		return err
	}
	message := fmt.Sprintf("%v\nafter %v\nTo repeat this: go test ./internal/jvm/hotspot -run DamagedMemory -replay %s", err, flips[:min(len(flips), 3)], keep())
	if errors.Is(err, errRunaway) {
		// The job cannot be ended, so the program is, with all stacks. A panic of the test's own goroutine would first unmap what the job reads.
		debug.SetTraceback("all")
		go func() { panic(message) }()
		select {}
	}
	t.Error(message)
	return err
}

var (
	errFault   = errors.New("fault")
	errRunaway = fmt.Errorf("%w: still running", errFault)
)

// watch turns a panic, a large allocation or a hang into errFault.
func watch(job func() error) error {
	done, before, began := make(chan error, 1), allocated(), time.Now()
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("%w: panic: %v\n%s", errFault, cause, debug.Stack())
			}
		}()
		done <- job()
	}()
	for {
		select {
		case err := <-done:
			if n := allocated() - before; n > allocationLimit {
				return fmt.Errorf("%w: %d MB were allocated", errFault, n>>20)
			}
			return err
		case <-time.After(50 * time.Millisecond):
			if n := allocated() - before; n > 4*allocationLimit || time.Since(began) > hangLimit {
				return fmt.Errorf("%w after %v and %d MB", errRunaway, time.Since(began), n>>20)
			}
		}
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
