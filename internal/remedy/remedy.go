// Package remedy names what would help after a failure or a partial answer, in words that suit any caller.
// The command line says each in terms of its own flags and commands.
package remedy

// Remedy is a sentinel that an error wraps or a warning quotes. It is known by its words, since errors
// also end up as the text of warnings and results. So no other message may contain them.
type Remedy string

func (r Remedy) Error() string { return string(r) }

// Those that the library can give name its Options.
const (
	LongerPause  Remedy = "allow a longer pause with Options.MaxPause"
	MorePause    Remedy = "allow more with Options.MaxPause"
	Sysroot      Remedy = "name a directory that holds the same build with Options.Sysroot"
	TempDir      Remedy = "Options.TempDir"
	BeRoot       Remedy = "that takes root's rights"
	RerunAsRoot  Remedy = "get root's rights with"
	Diagnose     Remedy = "no known rule forbids it"
	OpenCore     Remedy = "OpenFile(CORE)"
	Only32Bit    Remedy = "of which only the flags and the pointer format can be read"
	StateOptions Remedy = "state the JVM's options with Options.Assume"
	PickLoader   Remedy = "pick one by its loader"
	FindInstance Remedy = "start from an instance of the class"
	RawFields    Remedy = "go on through the fields that it declares"
)

// Those of the analyses.
const (
	DiagnoseEach Remedy = "a diagnosis of each says why"
	ListJVMs     Remedy = "a list of the JVMs has their pids"
	FindPath     Remedy = "its path from a root tells what reaches it"
	Snapshot     Remedy = "a snapshot keeps them"
	ShowLess     Remedy = "lower the depth or the width"
	DumpStacks   Remedy = "a file has only the stacks of one moment"
	ListVirtual  Remedy = "a dump with virtual threads lists all"
	DumpVirtual  Remedy = "a dump with virtual threads shows where they wait"
	HigherRate   Remedy = "a higher rate of samples sees more of them"
	StopThreads  Remedy = "samples that stop the thread have them whole"
	PauseLimit   Remedy = "the limit on each stop"
)

// Those of tracing.
const (
	ListProbes      Remedy = "the list of probes says what can be traced"
	ListAllProbes   Remedy = "the list of probes has them all"
	ListJNIProbes   Remedy = "the probes of hotspot_jni name them"
	SummaryOnly     Remedy = "leave out the events"
	AllowOverhead   Remedy = "allow more overhead, or take a profile"
	TraceSafepoints Remedy = "a trace of safepoints does"
	CountExactly    Remedy = "count each allocation"
	ExactCount      Remedy = "an exact count of allocations"
	Histogram       Remedy = "a histogram of the heap"
	SampleAllocs    Remedy = "a sampling trace still finds allocations"
	Profile         Remedy = "a profile shows where the time goes"
	FindLocks       Remedy = "the stacks show who waits for which lock, and a profile of waiting threads for how long"
	Timeout         Remedy = "the trace's time limit of"
	Resume          Remedy = "remove its pause file to let it go on"
)
