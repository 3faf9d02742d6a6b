package trace

import (
	"strings"

	"github.com/jsa-tools/jsa/internal/remedy"
)

// The providers of HotSpot's probes. Its libjvm can carry those of the C++ runtime too.
const (
	providerVM      = "hotspot"
	providerJNI     = "hotspot_jni"
	providerPrivate = "hs_private"
)

var providers = []string{providerVM, providerJNI, providerPrivate}

// form says how an argument is decoded.
type form int

const (
	number form = iota
	// long is a Java long, which JSON would round as a number.
	long
	boolean
	address
	size
	// text and className take two operands, the address and the length.
	text
	className
	// The rest come from stand-ins only.
	cString
	klass
	objectHeader
	vtable
)

type parameter struct {
	name string
	form form
}

// description is what the notes do not say of a probe.
type description struct {
	flag       string
	parameters []parameter
}

var (
	ofClass   = []parameter{{"class", className}, {"loader", address}, {"shared", boolean}}
	ofInit    = []parameter{{"class", className}, {"loader", address}, {"thread_type", number}, {"waited", boolean}}
	ofMethod  = []parameter{{"class", className}, {"method", text}, {"signature", text}}
	ofCompile = append([]parameter{{"compiler", text}}, ofMethod...)
	ofCall    = append([]parameter{{"thread_id", long}}, ofMethod...)
	ofMonitor = []parameter{{"thread_id", long}, {"monitor", address}, {"class", className}, {"timeout_ms", long}}
	ofPool    = []parameter{{"manager", text}, {"pool", text}, {"initial", size}, {"used", size}, {"committed", size}, {"max", size}}
	ofThread  = []parameter{{"name", text}, {"thread_id", long}, {"native_id", number}, {"daemon", boolean}}
)

// descriptions is searched in order for the start of a probe's name. A probe may pass fewer arguments than are listed.
var descriptions = []struct {
	prefix string
	description
}{
	{"class-initialization-", description{"", ofInit}},
	{"class-", description{"", ofClass}},
	{"compiled-method-", description{"", append(ofMethod[:3:3], parameter{"code", address}, parameter{"code_size", size})}},
	{"gc-", description{"", []parameter{{"full", boolean}}}},
	{"mem-pool-", description{"", ofPool}},
	{"method-compile-", description{"", append(ofCompile[:4:4], parameter{"succeeded", boolean})}},
	{"method-", description{"DTraceMethodProbes", ofCall}},
	{"monitor-", description{"DTraceMonitorProbes", ofMonitor}},
	// Up to JDK 17 the size that this probe passes is often garbage, so its name does not vouch for it.
	{"object-alloc", description{"DTraceAllocProbes", []parameter{{"thread_id", long}, {"class", className}, {"raw_size", number}}}},
	{"thread-park-", description{"", []parameter{{"parker", address}, {"absolute", boolean}, {"park_time", long}}}},
	{"thread-unpark", description{"", []parameter{{"parker", address}}}},
	{"thread-sleep-begin", description{"", []parameter{{"sleep_time", long}}}},
	{"thread-sleep-end", description{"", []parameter{{"interrupted", boolean}}}},
	{"thread-st", description{"", ofThread}},
	{"vmops-", description{"", []parameter{{"operation", text}, {"mode", number}}}},
}

func describe(name string) description {
	for _, d := range descriptions {
		if strings.HasPrefix(name, d.prefix) {
			return d.description
		}
	}
	return description{}
}

// vmProbes is the probes that every release has, so that a build without notes can say what it lacks.
const vmProbes = `class-initialization-clinit class-initialization-concurrent class-initialization-end class-initialization-erroneous
	class-initialization-error class-initialization-recursive class-initialization-required class-initialization-super-failed
	class-loaded class-unloaded compiled-method-load compiled-method-unload gc-begin gc-end mem-pool-gc-begin mem-pool-gc-end
	method-compile-begin method-compile-end method-entry method-return monitor-contended-enter monitor-contended-entered
	monitor-contended-exit monitor-notify monitor-notifyAll monitor-wait monitor-waited object-alloc safepoint-begin safepoint-end
	thread-park-begin thread-park-end thread-sleep-begin thread-sleep-end thread-start thread-stop thread-unpark thread-yield
	vm-init-begin vm-init-end vm-shutdown vmops-begin vmops-end vmops-request`

// withoutFlag says what works in a JVM that lacks a flag.
var withoutFlag = map[string]remedy.Remedy{
	"DTraceAllocProbes":   remedy.SampleAllocs + ", and " + remedy.Histogram + " counts objects",
	"DTraceMethodProbes":  remedy.Profile,
	"DTraceMonitorProbes": remedy.FindLocks,
}
