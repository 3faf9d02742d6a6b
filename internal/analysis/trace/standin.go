package trace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// standIn is a function that is called when a probe would fire.
type standIn struct {
	// functions holds the starts of its mangled name in different releases.
	functions []string
	atReturn  bool
	// arguments, if set, says what can be read there.
	arguments func(s *Session, at *site, function uprobe.Symbol)
}

var contendedEnter = []string{"_ZN13ObjectMonitor6EnterIE", "_ZN13ObjectMonitor14enter_internalE"}

var virtualEnter = []string{"_ZN13ObjectMonitor21vthread_monitor_enterE", "_ZN13ObjectMonitor19VThreadMonitorEnterE"}

// safeReturns is the functions whose return can be probed. HotSpot finds a thread's last Java frame by
// a return address, so a probe on a function that generated code calls crashes the next collection.
// Add one only after a run with many collections, on each release.
var safeReturns = slices.Concat(contendedEnter, virtualEnter, []string{"_ZN12VM_Operation8evaluateE"})

// standIns also has a few names that are no probes of HotSpot's, and that only kinds ask for.
var standIns = map[string]standIn{
	"gc-begin": {functions: []string{"_ZN15VM_GC_Operation15notify_gc_beginE"}, arguments: func(_ *Session, at *site, _ uprobe.Symbol) {
		at.add(parameter{"full", boolean}, uprobe.Argument(0).As(1, false))
	}},
	"gc-end":          {functions: []string{"_ZN15VM_GC_Operation13notify_gc_endE"}},
	heapSummary:       {functions: []string{"_ZNK8GCTracer22report_gc_heap_summaryE"}, arguments: heapSummaryArguments},
	"safepoint-begin": {functions: []string{"_ZN14RuntimeService22record_safepoint_beginE"}},
	"safepoint-end":   {functions: []string{"_ZN14RuntimeService20record_safepoint_endE"}},
	"vmops-begin": {functions: []string{"_ZN12VM_Operation8evaluateE"}, arguments: func(_ *Session, at *site, function uprobe.Symbol) {
		// Where the function lies in memory and in the file tells where the vtable lies in the file.
		at.add(parameter{"operation", vtable}, uprobe.Argument(0).Load(0, pointerSize), uprobe.Register("rip"), uprobe.Constant(int64(function.Address)))
	}},
	"vmops-end": {functions: []string{"_ZN12VM_Operation8evaluateE"}, atReturn: true},

	g1Type:         {functions: []string{"_ZN11G1NewTracer14report_yc_typeE"}, arguments: g1TypeArgument},
	g1Pause:        {functions: []string{"_ZN11G1NewTracer21report_young_gc_pauseE"}, arguments: g1TypeArgument},
	g1Remark:       {functions: []string{"_ZN16G1ConcurrentMark6remarkE", "_ZN16G1ConcurrentMark22checkpoint_roots_finalE", "_ZN14ConcurrentMark20checkpointRootsFinalE"}},
	g1Cleanup:      {functions: []string{"_ZN16G1ConcurrentMark7cleanupE", "_ZN14ConcurrentMark7cleanupE"}},
	zMarkStart:     {functions: []string{"_ZN5ZHeap10mark_startE"}},
	zMarkEnd:       {functions: []string{"_ZN5ZHeap8mark_endE"}},
	zRelocateStart: {functions: []string{"_ZN5ZHeap14relocate_startE"}},
	shenandoahFull: {functions: []string{"_ZN16ShenandoahFullGC5do_itE", "_ZN21ShenandoahMarkCompact5do_itE"}},

	"class-loaded":                  {functions: []string{"_ZN19ClassLoadingService19notify_class_loadedE"}, arguments: classArgument},
	"class-unloaded":                {functions: []string{"_ZN19ClassLoadingService21notify_class_unloadedE"}, arguments: classArgument},
	"class-initialization-required": {functions: []string{"_ZN13InstanceKlass15initialize_implEP"}, arguments: requiredArguments},
	"class-initialization-clinit":   {functions: []string{"_ZN13InstanceKlass22call_class_initializerE"}, arguments: classArgument},
	classStateSet: {functions: []string{"_ZN13InstanceKlass35set_initialization_state_and_notifyE"}, arguments: func(s *Session, at *site, f uprobe.Symbol) {
		classArgument(s, at, f)
		at.add(parameter{"state", number}, uprobe.Argument(1).As(1, false))
	}},

	"monitor-contended-enter":   {functions: contendedEnter, arguments: monitorArguments},
	"monitor-contended-entered": {functions: contendedEnter, atReturn: true},
	"monitor-notify":            {functions: []string{"_ZN13ObjectMonitor6notifyE"}, arguments: monitorArguments},
	"monitor-notifyAll":         {functions: []string{"_ZN13ObjectMonitor9notifyAllE"}, arguments: monitorArguments},
	"monitor-wait": {functions: []string{"_ZN13ObjectMonitor4waitE"}, arguments: func(s *Session, at *site, f uprobe.Symbol) {
		monitorArguments(s, at, f)
		at.add(parameter{"timeout_ms", long}, uprobe.Argument(1))
	}},

	unmountsToWait: {functions: []string{"_ZN13ObjectMonitor12vthread_waitE", "_ZN13ObjectMonitor11VThreadWaitE"}, arguments: mountedArgument},
	mountsEntered:  {functions: []string{"_ZN13ObjectMonitor14vthread_epilogE", "_ZN13ObjectMonitor13VThreadEpilogE"}, arguments: mountedArgument},
	unmountsToEnter: {functions: virtualEnter, arguments: func(s *Session, at *site, f uprobe.Symbol) {
		monitorArguments(s, at, f)
		mountedArgument(s, at, f)
		at.add(parameter{"waiter", address}, uprobe.Argument(2))
	}},
	triedToEnter: {functions: virtualEnter, atReturn: true, arguments: func(_ *Session, at *site, _ uprobe.Symbol) {
		at.add(parameter{"entered", boolean}, uprobe.Register("rax").As(1, false))
	}},

	"thread-start": {functions: []string{"_ZN10JavaThread3runE"}},
	"thread-stop":  {functions: []string{"_ZN10JavaThread4exitE"}},
	threadNamed: {functions: []string{"_ZN2os22set_native_thread_nameE"}, arguments: func(_ *Session, at *site, _ uprobe.Symbol) {
		at.add(parameter{"name", cString}, uprobe.Argument(0))
	}},
}

const pointerSize target.Size = 8

func (s *Session) standIn(provider, name string) (Probe, bool) {
	in := standIns[name]
	for _, prefix := range in.functions {
		function, found := s.Library.Function(prefix)
		if !found {
			continue
		}
		var at site
		var err error
		if in.atReturn {
			at.Site, err = s.returnOf(function)
		} else {
			at.Site, err = s.Library.Entry(function)
		}
		if err != nil {
			continue
		}
		if in.arguments != nil {
			in.arguments(s, &at, function)
		}
		p := Probe{Provider: provider, Name: name, Available: true, Source: Symtab, Function: function.Name}
		p.addSite(at)
		return p, true
	}
	return Probe{}, false
}

// returnOf returns the site of a return from a function of libjvm, if that is known to be safe.
func (s *Session) returnOf(function uprobe.Symbol) (uprobe.Site, error) {
	if !slices.ContainsFunc(safeReturns, func(prefix string) bool { return strings.HasPrefix(function.Name, prefix) }) {
		return uprobe.Site{}, fmt.Errorf("a probe on the return from %s could crash the JVM", function.Name)
	}
	site, err := s.Library.Entry(function)
	site.Return = true
	return site, err
}

// jniStandIns returns the entries of the JNI functions, which are named jni_NewStringUTF and so on.
func (s *Session) jniStandIns() (probes []Probe) {
	for _, function := range s.Library.Symbols() {
		name, isJNI := strings.CutPrefix(function.Name, "jni_")
		if !isJNI || !function.IsFunction || name == "" || name[0] < 'A' || name[0] > 'Z' || strings.Contains(name, ".") {
			continue
		}
		if entry, err := s.Library.Entry(function); err == nil {
			p := Probe{Provider: providerJNI, Name: name + "-entry", Available: true, Source: Symtab, Function: function.Name}
			p.addSite(site{Point: uprobe.Point{Site: entry}})
			probes = append(probes, p)
		}
	}
	return probes
}

// classArgument has the kernel copy the name of the Klass in the first argument, as the class or the JVM may be
// gone when the event is read.
func classArgument(s *Session, at *site, _ uprobe.Symbol) {
	operands := []uprobe.Operand{uprobe.Argument(0)}
	if e := s.names; s.namesErr == nil {
		symbol := operands[0].Load(e.Name.Offset, pointerSize)
		operands = append(operands, symbol.Plus(e.Body.Offset), symbol.Load(e.Length.Offset, e.Length.Width))
	}
	at.add(parameter{"class", klass}, operands...)
}

func requiredArguments(s *Session, at *site, f uprobe.Symbol) {
	classArgument(s, at, f)
	if state := s.Tables.Field("InstanceKlass::_init_state"); state.Exists() {
		at.add(parameter{"state", number}, uprobe.Argument(0).Load(state.Offset, 1))
	}
}

// monitorArguments has the kernel copy the header of an ObjectMonitor's object, which may move soon after.
func monitorArguments(s *Session, at *site, _ uprobe.Symbol) {
	at.add(parameter{"monitor", address}, uprobe.Argument(0))
	vm, err := s.VM()
	// ZGC's references may be stale, and only its barrier can follow them.
	if err != nil || vm.Collector == hotspot.ZGC || vm.Collector == hotspot.GenerationalZGC {
		return
	}
	field := vm.Tables.Field("ObjectMonitor::_object")
	if !field.Exists() {
		return
	}
	object := uprobe.Argument(0).Load(field.Offset, pointerSize)
	// Where monitors have a storage, the member is a handle into it.
	if slices.ContainsFunc(s.Library.Symbols(), func(s uprobe.Symbol) bool { return s.Name == "_ZN13ObjectMonitor12_oop_storageE" }) {
		object = object.Load(0, pointerSize)
	}
	at.add(parameter{"class", objectHeader}, object.Load(vm.Format.ClassWordPlace().Offset, pointerSize))
}

// mountedArgument reads the id of the virtual thread on the JavaThread in the second argument.
func mountedArgument(s *Session, at *site, _ uprobe.Symbol) {
	if e, err := vmstructs.Bind[mountEntries](s.Tables); err == nil {
		at.add(parameter{"virtual_thread_id", long}, uprobe.Argument(1).Load(e.MountedID.Offset, e.MountedID.Width))
	}
}

// heapSummaryArguments reads a GCHeapSummary, which HotSpot does not describe: a vtable, then these four words.
// The reader checks that they are in order.
func heapSummaryArguments(_ *Session, at *site, _ uprobe.Symbol) {
	at.add(parameter{"after", boolean}, uprobe.Argument(1).As(4, false))
	for i, name := range []string{"start", "committed_end", "reserved_end", "used"} {
		at.add(parameter{name, address}, uprobe.Argument(2).Load(target.Size(i+1)*pointerSize, pointerSize))
	}
}
