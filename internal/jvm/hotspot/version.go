package hotspot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/vmstructs"
)

// The releases that jsa is tested on.
const (
	OldestRelease = 7
	NewestRelease = 27
)

// testedRuns leaves out the releases between those two of which no build is to be had for the tests.
var testedRuns = []releaseRun{{OldestRelease, 11}, {17, 17}, {20, NewestRelease}}

// matrixReleases get every test. The other tested ones get one test of each feature.
var matrixReleases = []int{8, 11, 17, 21, 25, 26, 27}

// InMatrix reports whether all of jsa's tests run on this release.
func (v Version) InMatrix() bool { return slices.Contains(matrixReleases, v.Feature) }

type releaseRun struct{ first, last int }

// Tested reports whether any of jsa's tests run on this release.
func (v Version) Tested() bool {
	return slices.ContainsFunc(testedRuns, func(r releaseRun) bool { return r.first <= v.Feature && v.Feature <= r.last })
}

// TestedReleases lists them for a message.
func TestedReleases() string {
	var runs []string
	for _, r := range testedRuns {
		if r.first == r.last {
			runs = append(runs, fmt.Sprint(r.first))
		} else {
			runs = append(runs, fmt.Sprintf("%d to %d", r.first, r.last))
		}
	}
	return strings.Join(runs, ", ")
}

// The rules that no table entry reveals, each with the first release that follows it.
// Everything else is chosen by which entries exist.
const (
	// Array elements start at their own alignment instead of a multiple of 8.
	SinceRelaxedArrayBase = 23
	// Compact headers have the design that jsa reads. Some vendors ship another in earlier releases.
	sinceCompactHeaders = 24
	// The varints of field and debug tables skip the byte 0.
	sinceVarintSkipsZero = 20
	// An anonymous class is named by its Klass address instead of its mirror's hash.
	sinceAnonymousNameByAddress = 11
	// An interpreted frame has a slot for the mirror of its method's class.
	sinceMirrorInFrame = 9
	// A full collection no longer turns the bytecode pointers of frames into indexes while it runs.
	sinceFixedBytecodePointer = 9
	// The description of a stub has no index before its addresses.
	sinceStubsWithoutIndex = 9
	// The header of a chunk of metaspace has a sixth word.
	sinceLongerChunkHeader = 10
	// An ObjectMonitor refers to its object through a handle.
	sinceMonitorHandle = 16
	// The flag kind "notproduct" is gone, and "develop" has its bit.
	sinceOneDebugFlagKind = 23
	// A TLAB's reserve need only hold a plain object instead of an int array.
	sinceObjectFiller = 12
	// The debug tables can describe a choice between scalar-replaced objects, and each such object has a flag.
	sinceObjectMerges = 22
	// They give the fields of a scalar-replaced object as they are declared instead of by offset.
	sinceReplacedInDeclaredOrder = 25
	// A thread that has reached a safepoint check is blocked at once. Before, it counted as in the JVM's
	// own code, waiting for a lock that the VM thread kept for as long as any other ran Java code.
	SinceLocklessSafepoint = 13
	// In these releases, but for later updates of 21, a thread waits for a class's initializer on a monitor of C++.
	firstNativeInitLock, lastNativeInitLock = 19, 23
)

// Version identifies the JVM's build.
type Version struct {
	// Feature is the number in "JDK 17".
	Feature int
	// Release is the java.vm.version property.
	Release string
	// Build is the long form that -Xinternalversion prints.
	Build string
}

type versionEntries struct {
	Release  vmstructs.Static `vm:"Abstract_VM_Version::_s_vm_release" kind:"pointer"`
	Build    vmstructs.Static `vm:"Abstract_VM_Version::_s_internal_vm_info_string" kind:"pointer"`
	Major    vmstructs.Static `vm:"Abstract_VM_Version::_vm_major_version" kind:"integer"`
	Security vmstructs.Static `vm:"Abstract_VM_Version::_vm_security_version,optional" kind:"integer"`
}

func (vm *VM) readVersion(r *vmstructs.Reader) {
	e := bind[versionEntries](vm, r)
	vm.Version = Version{
		Feature: int(r.StaticInt(e.Major)),
		Release: r.CString(r.StaticPointer(e.Release)),
		Build:   r.CString(r.StaticPointer(e.Build)),
	}
	// Before JDK 9 HotSpot had numbers of its own: 25 in JDK 8, 24 and below in JDK 7.
	const hotSpotOfJDK8 = 25
	switch {
	case e.Security.Exists():
	case vm.Version.Feature == hotSpotOfJDK8:
		vm.Version.Feature = 8
	default:
		vm.Version.Feature = 7
	}
}
