//go:build !filesonly

package capture

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/target"
)

const (
	mb = 1 << 20
	// disk is not /tmp, which is a tmpfs on some distributions.
	disk = "/var/tmp"
)

// process has memory from address 0.
type process struct {
	target.Target
	memory []byte
}

func newProcess(size int) *process {
	p := &process{memory: make([]byte, size)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(p.memory)
	return p
}

func (p *process) Read(into []byte, a target.Address) error {
	if int(a)+len(into) > len(p.memory) {
		return target.ErrUnreadable
	}
	copy(into, p.memory[a:])
	return nil
}

func mustReserve(t *testing.T, plan Plan, room target.Size) *Store {
	t.Helper()
	store, err := reserve(plan, room)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := store.Close(); err != nil {
			t.Error(err)
		}
	})
	return store
}

func TestSealedCaptureHoldsOnlyWhatWasRead(t *testing.T) {
	for name, room := range map[string]target.Size{"memory": 100 * mb, "file": overhead + recordedCost*mb} {
		t.Run(name, func(t *testing.T) {
			store := mustReserve(t, Plan{Copy: 6 * mb, TempDir: disk}, room)
			if inFile := store.file != nil; inFile != (name == "file") {
				t.Fatalf("in a file: %t", inFile)
			}
			source := newProcess(8 * mb)
			was := bytes.Clone(source.memory)
			c := store.Begin(source)
			if err := c.Read(make([]byte, 16), pageSize-8); err != nil {
				t.Fatal(err)
			}
			// The second range runs past the end of the source.
			if err := c.Seal([]target.Range{{Start: mb, End: 3*mb + 8}, {Start: 7 * mb, End: 10 * mb}}); err != nil {
				t.Fatal(err)
			}
			clear(source.memory)
			for _, r := range []target.Range{{End: 2 * pageSize}, {Start: mb, End: 3*mb + 8}, {Start: 7 * mb, End: 8 * mb}} {
				got := make([]byte, r.Size())
				if err := c.Read(got, r.Start); err != nil || !bytes.Equal(got, was[r.Start:r.End]) {
					t.Errorf("%v is not as it was in the stop: %v", r, err)
				}
			}
			for _, a := range []target.Address{2*pageSize - 4, mb - 4, 3*mb + 4, 5 * mb, 8 * mb, ^target.Address(3)} {
				if err := c.Read(make([]byte, 8), a); !errors.Is(err, target.ErrUnreadable) {
					t.Errorf("reading %v: %v, want ErrUnreadable", a, err)
				}
			}
		})
	}
}

func TestFileIsPrivateAndUnlinked(t *testing.T) {
	store := mustReserve(t, Plan{Copy: mb, TempDir: disk}, overhead)
	var stat unix.Stat_t
	if err := unix.Fstat(int(store.file.Fd()), &stat); err != nil || stat.Nlink != 0 || stat.Mode&^unix.S_IFMT != 0o600 {
		t.Errorf("%d links, mode %o, %v", stat.Nlink, stat.Mode, err)
	}
}

func TestRefusesWithoutRoom(t *testing.T) {
	for name, plan := range map[string]Plan{
		"for the analysis": {Copy: 100 * mb, AnalysisPerByte: 1, TempDir: disk},
		"for the tables":   {Recorded: 100 * mb, TempDir: disk},
		"on the disk":      {Copy: 1 << 60, TempDir: disk},
		"in a tmpfs":       {Copy: 100 * mb, TempDir: "/dev/shm"},
	} {
		if _, err := reserve(plan, 100*mb); !errors.Is(err, ErrNoRoom) {
			t.Errorf("%s: %v, want ErrNoRoom", name, err)
		}
	}
}

func TestRecordedPagesCountAgainstTheRoom(t *testing.T) {
	const room = overhead + 8*mb + recordedCost*mb
	source := newProcess(8 * mb)
	c := mustReserve(t, Plan{Copy: 8 * mb, TempDir: disk}, room).Begin(source)
	if err := c.Read(make([]byte, 2*mb), 0); !errors.Is(err, ErrNoRoom) {
		t.Fatalf("got %v, want ErrNoRoom", err)
	}
	plan, outgrown := c.Outgrown()
	if !outgrown {
		t.Fatal("the refusal was forgotten")
	}
	// The copy makes way for the pages.
	c = mustReserve(t, plan, room).Begin(source)
	if err := c.Read(make([]byte, 2*mb), 0); err != nil || c.store.file == nil {
		t.Errorf("with the new plan: %v, in a file: %t", err, c.store.file != nil)
	}
}

func TestGrownHeapCountsAgainstTheRoom(t *testing.T) {
	c := mustReserve(t, Plan{Copy: mb, Most: 100 * mb, AnalysisPerByte: 1}, overhead+8*mb).Begin(newProcess(8 * mb))
	err := c.Seal([]target.Range{{End: 5 * mb}})
	if plan, outgrown := c.Outgrown(); !errors.Is(err, ErrNoRoom) || !outgrown || plan.Copy != 5*mb {
		t.Errorf("got %v, and %+v for the next try", err, plan)
	}
}

func TestALaterAnalysisTakesOnlyWhatIsStillFree(t *testing.T) {
	plan := Plan{Copy: 8 * mb, TempDir: "/dev/shm"}
	s := NewScratch(plan, mustReserve(t, plan, overhead+108*mb))
	defer s.Close()
	for _, c := range []struct {
		name               string
		spare, extra, size target.Size
		tempDir            string
		refused, inFile    bool
	}{
		{name: "as planned", spare: 500 * mb, size: 40 * mb},
		{name: "the JVM has grown", spare: 10 * mb, size: 20 * mb, tempDir: "/dev/shm", refused: true},
		{name: "another directory", spare: 10 * mb, size: 20 * mb, tempDir: disk, inFile: true},
		{name: "too much beside the tables", spare: 500 * mb, extra: 64 * mb, size: mb, tempDir: disk, refused: true},
		{name: "the tables make way", spare: 500 * mb, extra: 48 * mb, size: 20 * mb, tempDir: disk, inFile: true},
		{name: "the JVM has shrunk", spare: 30 * mb, size: 20 * mb},
	} {
		s.spare = func() target.Size { return c.spare }
		before := s.inUse
		err := s.Renew(c.tempDir, float64(c.extra)/float64(plan.Copy))
		if err == nil {
			_, err = s.Take(c.size)
		}
		if errors.Is(err, ErrNoRoom) != c.refused || !c.refused && (err != nil || (s.inUse == before) != c.inFile) {
			t.Errorf("%s: %v, and %d bytes more in memory", c.name, err, s.inUse-before)
		}
	}
}
