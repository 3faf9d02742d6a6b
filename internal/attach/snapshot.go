package attach

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/corefile"
	"github.com/jsa-tools/jsa/internal/format/snapshot"
	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/sys/capture"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Snapshot writes the JVM's state as an ELF core that OpenFile can read anywhere, with no JDK.
// The JVM is stopped only while its memory is copied. expect, if set, is told about the most
// that will be written, before the first stop, and may refuse.
func (s *Session) Snapshot(ctx context.Context, w io.Writer, expect func(target.Size) error) (written int64, err error) {
	if s.frozen != nil {
		return s.writeFrozen(w, expect)
	}
	err = s.shoot(ctx, CopyJob{}, expect, func(image *corefile.Image, _ *View) (err error) {
		written, err = image.WriteTo(w)
		return err
	})
	return written, err
}

// shoot fills in a job that copies the JVM's state, and runs use on the image once that has proved sound.
func (s *Session) shoot(ctx context.Context, job CopyJob, expect func(target.Size) error, use func(*corefile.Image, *View) error) (err error) {
	if s.dump != nil {
		return errOnlyObjects
	}
	if s.image != nil && s.image.CutOff > 0 {
		return errors.New("a snapshot cannot be made from a file that is cut short")
	}
	shot := &snapshotter{jvm: s, group: s.Account().Group}
	if shot.files, err = snapshot.ChooseFiles(s.source(), s.vm.Tables.Library.First); err != nil {
		return err
	}
	defer shot.files.Close()
	if s.image != nil {
		shot.pager = s.image
	} else if pages, err := s.process.OpenPageMap(); err == nil {
		defer func() { _ = pages.Close() }()
		shot.pager = pages
	}
	// While the JVM runs its heap may make no sense for a moment, which only spoils the estimate.
	running := s.view(s.source())
	used, _ := running.GC.Used()
	if err := shot.makePlan(running, used); err != nil {
		return err
	}
	if expect != nil {
		if err := expect(shot.plan.Size()); err != nil {
			return err
		}
	}
	job.Need, job.Size, job.Gather = WholeHeap, target.TotalSize(shot.plan.Copy), shot.gather
	job.before = shot.noteResidency
	job.Analyse = func(v *View) error {
		image, err := shot.finish(ctx, v)
		if err == nil {
			err = use(image, v)
		}
		if err == nil {
			// The image also has the libraries and the class archive, from their files.
			v.store.Charge(shot.plan.Size() - target.TotalSize(shot.plan.Copy))
		}
		return err
	}
	return s.Copy(ctx, job)
}

type snapshotter struct {
	jvm   *Session
	files *snapshot.Files
	pager target.Pager

	// group is read before room is taken for the copy, which may count against the same limit.
	group     procfs.MemoryGroup
	residency *procfs.Residency
	noted     time.Time

	plan    *snapshot.Plan
	threads []target.Thread
	taken   time.Time
}

func (shot *snapshotter) makePlan(v *View, used []target.Range) error {
	archive, err := v.VM.Archive()
	if err == nil {
		shot.plan, err = shot.files.Plan(v.VM.Target, shot.pager, snapshot.Layout{Heap: v.GC.Bounds(), Used: used, Archive: archive})
	}
	if err != nil || shot.jvm.IsLive() {
		return err
	}
	// The copy would skip a class archive that a core has to get from a file, and not say which.
	for _, r := range shot.plan.Archived {
		if err := shot.jvm.image.Read(make([]byte, 1), r.Start); err != nil {
			return err
		}
	}
	return nil
}

func (shot *snapshotter) gather(v *View) ([]target.Range, error) {
	shot.taken = time.Now()
	copied := v.VM.Target.(*capture.Capture)
	if !v.LastTry {
		// Most stops that will not do show it here, before the long copy.
		still := v.VM.On(copied.Source())
		if err := gc.New(still).CheckFresh(); err != nil {
			return nil, err
		}
		// Among many busy threads some one is always between frames. Then the commands that need its stack will say so.
		const frameTries = 20
		if err := still.Unsettled(); errors.Is(err, heap.ErrUnsettled) && v.earlierTries < frameTries {
			return nil, err
		}
	}
	needed, err := v.GC.Used()
	// Finding out what is in use reads a little of what is not.
	needed = append(needed, copied.Recorded(v.GC.Bounds())...)
	if err == nil {
		shot.threads, err = v.VM.Target.Threads()
	}
	if err == nil {
		err = shot.makePlan(v, needed)
	}
	if err != nil {
		return nil, err
	}
	return shot.plan.Copy, nil
}

// finish puts the image together, and reads it as a later command would.
func (shot *snapshotter) finish(ctx context.Context, v *View) (*corefile.Image, error) {
	// New checksums would vouch for the gaps.
	if source := shot.jvm.image; source != nil && source.Damaged() {
		return nil, errors.New("a snapshot cannot be made from a file that is damaged")
	}
	image, err := shot.plan.Assemble(v.VM.Target.(target.Viewer))
	if err != nil {
		return nil, err
	}
	if lost := shot.plan.Lost(v.VM.Target.(target.Viewer)); lost > 0 {
		v.Incomplete(fmt.Sprintf("%d bytes of the JVM's native memory could not be read, and are left out", lost))
	}
	s := shot.jvm
	image.Machine, image.Tasks, image.PID = v.VM.Target.Arch(), shot.threads, int(s.PID())
	image.Origin, image.Residency = &corefile.Origin{Host: s.RanOn(), Time: shot.taken}, shot.residency
	if s.image != nil {
		image.Command, image.Auxv, image.Signal, image.Origin.Time = s.image.Command, s.image.Auxv, s.image.Signal, s.Time()
	} else {
		// Only debuggers need these.
		args, _ := procfs.CommandLine(s.PID())
		image.Command = strings.Join(args, " ")
		image.Auxv, _ = os.ReadFile(procfs.LiveThread(s.PID()).Path("auxv"))
	}

	v.Through(image)
	if gc.Walkable(v.VM.Collector) {
		_, err = v.Census(heap.CensusOptions{})
		return image, err
	}
	c := keptCapture{}
	frozen, err := v.GC.Freeze(false)
	if err == nil {
		err = c.open(v, frozen, v.VM)
	}
	if err == nil {
		_, err = c.index(ctx, heap.Live)
	}
	return image, err
}
