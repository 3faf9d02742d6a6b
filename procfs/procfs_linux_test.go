//go:build !filesonly

package procfs

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/target"
)

func TestParseMaps(t *testing.T) {
	span := target.Range{Start: 0x1000, End: 0x3000}
	for line, want := range map[string]target.Mapping{
		"1000-3000 ---p 00000000 00:00 0 ":                     {Range: span},
		"1000-3000 rw-p 00000000 00:00 0      [stack]":         {Range: span, Readable: true, Writable: true, Path: "[stack]"},
		"1000-3000 r-xp 0000a000 103:02 77    /my jdk/a  b.so": {Range: span, Readable: true, Executable: true, Offset: 0xa000, Device: 0x10302, Inode: 77, Path: "/my jdk/a  b.so"},
		"1000-3000 ---s 00000000 00:01 5 /memfd:x y (deleted)": {Range: span, Shared: true, Device: 1, Inode: 5, Path: "/memfd:x y", Deleted: true},
		"1000-3000 ---p 00000000 00:01 5      /a\\012b \r":     {Range: span, Device: 1, Inode: 5, Path: "/a\nb \r"},
		"ffffffffff600000-ffffffffff601000 --xp 0 00:00 0":     {Range: target.Range{Start: 0xffffffffff600000, End: 0xffffffffff601000}, Executable: true},
	} {
		var got []target.Mapping
		err := parseMaps(strings.NewReader(line+"\n"), func(m target.Mapping) bool { got = append(got, m); return true })
		if err != nil || len(got) != 1 || got[0] != want {
			t.Errorf("%q: got %#v, %v", line, got, err)
		}
	}
	for _, line := range []string{"", "1000", "1000-3000 rw 0 00:00 0", "1000-zz rw-p 0 00:00 0", "1000-3000 rw-p 0 00:00"} {
		if parseMaps(strings.NewReader(line+"\n"), func(target.Mapping) bool { return true }) == nil {
			t.Errorf("%q was accepted", line)
		}
	}
}

func TestMappingReportedAgainReplacesTheOld(t *testing.T) {
	var all []target.Mapping
	for _, r := range [][2]target.Address{{1, 4}, {4, 5}, {5, 6}, {3, 9}} {
		all = appendMapping(all, target.Mapping{Range: target.Range{Start: r[0], End: r[1]}})
	}
	want := []target.Mapping{{Range: target.Range{Start: 1, End: 3}}, {Range: target.Range{Start: 3, End: 9}}}
	if !slices.Equal(all, want) {
		t.Errorf("got %v, want %v", all, want)
	}
}

func TestParseStatus(t *testing.T) {
	for text, want := range map[string]ProcessStatus{
		"Name:\tC2 Compiler:\t0\nState:\tt (tracing stop)\nTgid:\t40\nPPid:\t2\nTracerPid:\t9\nUid:\t1\t2\t3\t4\nGid:\t5\t6\t7\t8\nNSpid:\t41\t7\nVmSize:\t 8 kB\nThreads:\t19\n": {
			Name: "C2 Compiler:\t0", State: TracingStop, Process: 40, Parent: 2, Tracer: 9, UID: 2, GID: 6, Threads: 19, NamespaceIDs: []int{41, 7}, HasMemory: true,
		},
		"State:\tS (sleeping)\nKthread:\t1\n": {State: Sleeping, KernelThread: true},
		"State:\tS (sleeping)\nPPid:\t2\n":    {State: Sleeping, Parent: 2, KernelThread: true},
		"State:\tZ (zombie)\nPPid:\t2\n":      {State: Zombie, Parent: 2},
	} {
		if got := parseStatus(text); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestOwnProcess(t *testing.T) {
	self := PID(os.Getpid())
	if s, err := Status(self); err != nil || s.Process != self || s.Parent != PID(os.Getppid()) || s.UID != os.Geteuid() || !s.HasMemory {
		t.Errorf("status: %+v, %v", s, err)
	}
	if args, err := CommandLine(self); err != nil || !slices.Equal(args, os.Args) {
		t.Errorf("command line: %q, %v", args, err)
	}
	if tids, err := Threads(self); err != nil || len(tids) < 2 || tids[0] != self {
		t.Errorf("threads: %v, %v", tids, err)
	}
	path, err := Executable(self)
	if want, _ := os.Executable(); err != nil || path != want {
		t.Errorf("executable: %q, %v", path, err)
	}
	code := target.Address(reflect.ValueOf(TestOwnProcess).Pointer())
	mappings, err := Mappings(self)
	if !slices.ContainsFunc(mappings, func(m target.Mapping) bool { return m.Contains(code) && m.Executable && m.Path == path }) {
		t.Errorf("no mapping of %s holds %v: %v, %v", path, code, mappings, err)
	}
}

func TestNumberedEntries(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"12", "self", "3x"} {
		if err := os.Mkdir(dir+"/"+name, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if pids, err := numberedEntries(dir); err != nil || !slices.Equal(pids, []PID{12}) {
		t.Errorf("got %v, %v", pids, err)
	}
}

func TestMissingProcess(t *testing.T) {
	const aboveAnyPID = 1 << 30
	_, status := Status(aboveAnyPID)
	_, mappings := Mappings(aboveAnyPID)
	_, args := CommandLine(aboveAnyPID)
	_, executable := Executable(aboveAnyPID)
	_, threads := Threads(aboveAnyPID)
	for i, err := range []error{status, mappings, args, executable, threads} {
		if !errors.Is(err, target.ErrNotFound) {
			t.Errorf("call %d: got %v", i, err)
		}
	}
}
