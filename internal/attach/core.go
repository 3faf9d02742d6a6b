package attach

import (
	"fmt"
	"slices"

	"github.com/jsa-tools/jsa/internal/format/corefile"
	"github.com/jsa-tools/jsa/target"
)

// OpenFile opens a snapshot, or a core from the kernel or gcore. It may be compressed with gzip or zstd.
func OpenFile(name string, options Options) (*Session, error) {
	image, err := corefile.Open(name, corefile.Options{Sysroot: options.Sysroot, TempDir: options.TempDir})
	if err != nil {
		return nil, err
	}
	vm, err := openVM(image)
	if err != nil {
		_ = image.Close()
		if image.Damaged() {
			return nil, target.Errorf(corefile.ErrNotCore, "%s is damaged in the JVM's own tables, so nothing can be read: %v", name, err.Error())
		} else if image.CutOff > 0 {
			return nil, target.Errorf(corefile.ErrCutShort, "%s is cut short by %d bytes, and has lost the JVM's own tables, so nothing can be read: %v", name, image.CutOff, err.Error())
		}
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	image.ProveWith(vm.ArchiveProof())
	var defects []string
	if image.CutOff > 0 {
		defects = append(defects, fmt.Sprintf("%s is cut short by %d bytes", name, image.CutOff))
	}
	j := &Session{options: options, image: image, vm: vm, report: Report{Complete: defects == nil, Warnings: defects}}
	j.vouch()
	return j, nil
}

// fileReport adds what has come to light while the file was read. A decoder may have taken a damaged block for a gap.
func (j *Session) fileReport() Report {
	report := j.report
	if j.image.Damaged() {
		report.Complete = false
		report.Warnings = append(slices.Clip(report.Warnings), "the file is damaged: what does not match its checksums is left out")
	}
	return report
}

// Signal returns the signal that ended the JVM whose core this is, or nil.
func (j *Session) Signal() *target.Signal {
	if j.image == nil {
		return nil
	}
	return j.image.Signal
}
