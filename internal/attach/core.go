package attach

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jsa-tools/jsa/internal/format/corefile"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/internal/format/mapped"
	"github.com/jsa-tools/jsa/target"
)

// OpenFile opens a snapshot, a core from the kernel or gcore, or a heap dump. It may be compressed with gzip or zstd.
// The context ends the pass that opening makes over a heap dump.
func OpenFile(ctx context.Context, name string, options Options) (*Session, error) {
	file, err := mapped.Open(name, options.TempDir)
	if err != nil {
		return nil, err
	}
	var s *Session
	if bytes.HasPrefix(file.Data, []byte(hprof.Magic)) || bytes.HasPrefix(file.Data, portableDumpMagic) {
		s, err = openDump(ctx, name, file.Data, options)
	} else {
		s, err = openCore(name, file.Data, options)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	s.file = file
	return s, nil
}

func openCore(name string, data []byte, options Options) (*Session, error) {
	image, err := corefile.Parse(data, corefile.Options{Sysroot: options.Sysroot})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	vm, err := openVM(image)
	if err != nil {
		_ = image.Close()
		if image.Damaged() {
			return nil, target.Errorf(mapped.ErrForeign, "%s is damaged in the JVM's own tables, so nothing can be read: %v", name, err.Error())
		} else if image.CutOff > 0 {
			return nil, target.Errorf(mapped.ErrCutShort, "%s is cut short by %d bytes, and has lost the JVM's own tables, so nothing can be read: %v", name, image.CutOff, err.Error())
		}
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	image.ProveWith(vm.ArchiveProof())
	var defects []string
	if image.CutOff > 0 {
		defects = append(defects, fmt.Sprintf("%s is cut short by %d bytes", name, image.CutOff))
	}
	s := &Session{options: options, image: image, vm: vm, report: Report{Complete: defects == nil, Warnings: defects}}
	s.vouch()
	return s, nil
}

// fileReport adds what has come to light while the file was read. A decoder may have taken a damaged block for a gap.
func (s *Session) fileReport() Report {
	report := s.report
	if s.image.Damaged() {
		report.Complete = false
		report.Warnings = append(slices.Clip(report.Warnings), "the file is damaged: what does not match its checksums is left out")
	}
	return report
}

// Signal returns the signal that ended the JVM whose core this is, or nil.
func (s *Session) Signal() *target.Signal {
	if s.image == nil {
		return nil
	}
	return s.image.Signal
}
