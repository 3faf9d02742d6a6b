package attach

import (
	"context"
	"errors"
	"io"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/corefile"
	"github.com/jsa-tools/jsa/internal/sys/capture"
	"github.com/jsa-tools/jsa/target"
)

// frozenCopy holds the bytes of a snapshot that was never written.
type frozenCopy struct {
	store *capture.Store
	// flaws came to light while it was taken.
	flaws heap.Caveats
}

// Wish is a test that a moment need not pass. While it fails with heap.ErrUnsettled, the JVM is stopped again, a few times at most.
type Wish func(target.Target) error

const wishTries = 3

// Freeze ties the session to one moment. A JVM that runs is stopped as for a Snapshot, and never read again:
// from then on the session is that of the snapshot's file. Freeze returns the report of the stop, and begins a new one.
func (s *Session) Freeze(ctx context.Context, wishes ...Wish) (Report, error) {
	return s.freezeFor(ctx, 0, wishes)
}

func (s *Session) freezeFor(ctx context.Context, memoryPerByte float64, wishes []Wish) (Report, error) {
	if !s.IsLive() {
		s.standing = s.report
		return Report{Complete: true}, nil
	}
	var image *corefile.Image
	frozen, refused := &frozenCopy{}, 0
	shoot := func(holders bool) error {
		job := CopyJob{MemoryPerByte: memoryPerByte, holders: holders, keep: func(store *capture.Store) { frozen.store = store }}
		return s.shoot(ctx, job, nil, func(taken *corefile.Image, v *View) error {
			for _, wish := range wishes {
				if v.LastTry || refused == wishTries {
					break
				}
				if err := wish(taken); errors.Is(err, heap.ErrUnsettled) {
					refused++
					return err
				}
			}
			image, frozen.flaws = taken, copyOf(v.Caveats)
			return nil
		})
	}
	// The copy makes way for the dominators. Where those cannot fit even so, there are lighter questions.
	err := shoot(true)
	if errors.Is(err, capture.ErrNoRoom) && s.report.Stops == 0 {
		err = shoot(false)
	}
	report := s.Report()
	if err != nil {
		return report, err
	}
	vm, err := openVM(image)
	if err != nil {
		return report, errors.Join(err, frozen.store.Close())
	}
	err = s.Close()
	*s = Session{options: s.options, frozen: frozen, image: image, vm: vm, report: Report{Complete: true}}
	s.vouch()
	s.standing = s.report
	return report, err
}

// Settle is Freeze for a session that is asked one question, whose Report then includes the stop. memoryPerByte is as in a Want.
func (s *Session) Settle(ctx context.Context, memoryPerByte float64, wishes ...Wish) error {
	if !s.IsLive() {
		return nil
	}
	report, err := s.freezeFor(ctx, memoryPerByte, wishes)
	if err == nil {
		s.report = report
	}
	return err
}

// NextQuestion has the Report of a frozen session drop what earlier calls have added, and replaces Options.TempDir.
func (s *Session) NextQuestion(tempDir string) { s.report, s.options.TempDir = s.standing, tempDir }

// writeFrozen is Snapshot with no second copy.
func (s *Session) writeFrozen(w io.Writer, expect func(target.Size) error) (int64, error) {
	var size target.Size
	for _, segment := range s.image.Segments {
		size += target.Size(len(segment.Data))
	}
	if expect != nil {
		if err := expect(size); err != nil {
			return 0, err
		}
	}
	s.accept(&s.frozen.flaws)
	return s.image.WriteTo(w)
}
