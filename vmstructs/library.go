package vmstructs

import (
	"cmp"
	"debug/elf"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

var (
	// ErrNotHotSpot means that the target is some other program.
	ErrNotHotSpot = errors.New("not a HotSpot JVM")
	// ErrStarting means that the JVM has not yet set up what is needed.
	ErrStarting = errors.New("the JVM is still starting: try again in a moment")
)

// Library is libjvm as it lies in the target's memory.
type Library struct {
	// First is the mapping that holds the ELF header.
	First target.Mapping
	// Extent covers every segment.
	Extent target.Range
	// Data is the largest writable segment, which holds the C++ statics.
	Data target.Range
	// Bias is added to an address in the file to get one in memory.
	Bias target.Size

	dynamic dynamicSection
}

// IsLibJVM reports whether a mapping is the start of a file named like HotSpot's library.
func IsLibJVM(m target.Mapping) bool { return m.Offset == 0 && path.Base(m.Path) == "libjvm.so" }

// findLibrary reads only memory, since the file may be in another namespace, replaced or gone.
func findLibrary(t target.Target, mem target.Memory) (*Library, error) {
	mappings, err := t.Mappings()
	if err != nil {
		return nil, err
	}
	for _, m := range mappings {
		// OpenJ9 has a libjvm.so too, which forwards to this library.
		if strings.HasPrefix(path.Base(m.Path), "libj9vm") {
			return nil, target.Errorf(ErrNotHotSpot, "this is an OpenJ9 JVM, and jsa reads only HotSpot: use OpenJ9's jcmd or jdmpview")
		}
	}
	var firstErr error
	for i, m := range mappings {
		if !IsLibJVM(m) {
			continue
		}
		// A profiler inside the JVM may have mapped the file a second time, as plain data.
		lib, err := ReadLibrary(NewReader(mem, t.Arch().PointerSize()), m, mappings[i+1:])
		if err == nil && lib.loadedIn(mappings) {
			return lib, nil
		}
		firstErr = cmp.Or(firstErr, err, ErrStarting)
	}
	if firstErr != nil {
		return nil, firstErr
	}
	return nil, explainAbsence(t, mappings)
}

// loadedIn reports whether the dynamic loader has laid the library out: its last segment is writable.
func (l *Library) loadedIn(mappings []target.Mapping) bool {
	return slices.ContainsFunc(mappings, func(m target.Mapping) bool { return m.Writable && m.Contains(l.Extent.End-1) })
}

func explainAbsence(t target.Target, mappings []target.Mapping) error {
	program := ""
	for _, m := range mappings {
		if path.Base(m.Path) == "libjli.so" {
			return target.Errorf(ErrStarting, "the java launcher has not loaded the JVM yet: try again in a moment")
		}
		if program == "" && path.IsAbs(m.Path) {
			program = path.Base(m.Path)
			if isNativeImage(t, m) {
				return target.Errorf(ErrNotHotSpot, "%s is a GraalVM native image, and jsa reads only HotSpot", program)
			}
		}
	}
	return target.Errorf(ErrNotHotSpot, "not a HotSpot JVM: %s has not loaded libjvm.so", cmp.Or(program, "it"))
}

func isNativeImage(t target.Target, executable target.Mapping) bool {
	file, err := t.OpenMapped(executable)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	image, err := elf.NewFile(file)
	return err == nil && image.Section(".svm_heap") != nil
}
