package hotspot_test

import (
	"encoding/gob"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/format/corefile"
	"github.com/jsa-tools/jsa/internal/format/mapped"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/procfs"
)

// scene is a snapshot in a directory, which outlives the test if a fault is kept there.
type scene struct {
	vm   *hotspot.VM
	dir  string
	kept bool
}

const snapshotName = "snapshot"

// keptFault is what it takes, beside the snapshot, to repeat a run.
type keptFault struct {
	Job   string
	Flips []flip
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newScene(t *testing.T, fixture *jvmtest.JVM) *scene {
	dir, err := os.MkdirTemp("", "jsa-damaged-")
	check(t, err)
	s := &scene{dir: dir}
	t.Cleanup(func() {
		if !s.kept {
			check(t, os.RemoveAll(dir))
		}
	})
	jvm, err := attach.OpenPID(procfs.PID(fixture.PID), attach.Options{})
	check(t, err)
	defer jvm.Close()
	file, err := os.Create(filepath.Join(dir, snapshotName))
	check(t, err)
	_, err = jvm.Snapshot(t.Context(), file, nil)
	check(t, errors.Join(err, file.Close()))
	s.vm = openSnapshot(t, dir)
	return s
}

func openSnapshot(t *testing.T, dir string) *hotspot.VM {
	file, err := mapped.Open(filepath.Join(dir, snapshotName), "")
	check(t, err)
	t.Cleanup(func() { _ = file.Close() })
	image, err := corefile.Parse(file.Data, corefile.Options{})
	check(t, err)
	t.Cleanup(func() { _ = image.Close() })
	vm, err := hotspot.Open(image)
	check(t, err)
	return vm
}

// keep returns the name of a file that repeats a run.
func (s *scene) keep(t *testing.T, job corruptionJob, flips []flip) string {
	file, err := os.CreateTemp(s.dir, "fault-")
	check(t, err)
	check(t, errors.Join(gob.NewEncoder(file).Encode(keptFault{job.name, flips}), file.Close()))
	s.kept = true
	return file.Name()
}

func replay(t *testing.T, name string) {
	file, err := os.Open(name)
	check(t, err)
	var kept keptFault
	check(t, errors.Join(gob.NewDecoder(file).Decode(&kept), file.Close()))
	i := slices.IndexFunc(corruptionJobs, func(job corruptionJob) bool { return job.name == kept.Job })
	if i < 0 {
		t.Fatalf("there is no job %q", kept.Job)
	}
	vm := openSnapshot(t, filepath.Dir(name))
	rehearse(t, vm, corruptionJobs[i])
	err = try(t, vm, corruptionJobs[i], kept.Flips, func() string { return name })
	t.Logf("the job gave the error %v", err)
}
