//go:build !filesonly

package outfile

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(name string, force bool, text string) error {
	f, err := Create(name, force)
	if err != nil {
		return err
	}
	_, _ = io.WriteString(f, text) // Commit repeats the error
	_, err = f.Commit()
	return err
}

func checkHolds(t *testing.T, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(name); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
	}
}

func checkRefused(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %q", err, words)
	}
}

func TestWholeOrNotAtAll(t *testing.T) {
	for _, named := range []bool{false, true} {
		dir := t.TempDir()
		name := filepath.Join(dir, "out")
		begin := func(force bool, text string) *File {
			f, err := Create(name, force)
			must(t, err)
			if named {
				// As on a file system without O_TMPFILE.
				must(t, f.draft.file.Close())
				must(t, f.draft.createNamed())
				f.writingTo(f.draft.file)
			}
			_, err = io.WriteString(f, text)
			must(t, err)
			return f
		}
		dropped, first, late, forced := begin(true, "dropped"), begin(false, "first"), begin(false, "late"), begin(true, "forced")
		dropped.Discard()
		if _, err := os.Lstat(name); err == nil {
			t.Error("the file has its name before it is committed")
		}
		_, err := first.Commit()
		must(t, err)
		_, err = late.Commit()
		checkRefused(t, err, "--force")
		checkHolds(t, name, "first")
		must(t, os.Chmod(name, 0o644))
		_, err = forced.Commit()
		must(t, err)
		checkHolds(t, name, "forced")
		entries, _ := os.ReadDir(dir)
		if info, _ := os.Stat(name); len(entries) != 1 || info.Mode() != 0o600 {
			t.Errorf("left %v, with mode %v", entries, info.Mode())
		}
	}
}

func TestNames(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, write("file", false, "old"))
	must(t, os.Symlink("file", "link"))
	must(t, os.Symlink("nowhere", "dangling"))
	for name, words := range map[string]string{
		"file": "exists", "link": "symbolic link", "dangling": "symbolic link", ".": "is a directory",
		"no/out": "no/ does not exist", "no/": "no/ does not exist", "file/out": "not a directory", strings.Repeat("x", 300): "too long",
	} {
		_, err := Create(name, false)
		checkRefused(t, err, words)
	}
	checkHolds(t, "file", "old")
	must(t, write("link", true, "new"))
	checkHolds(t, "file", "new")
}

func TestPipesAndDevicesAreNotReplaced(t *testing.T) {
	must(t, write(os.DevNull, false, "text"))
	checkRefused(t, write("/dev/full", false, "text"), "no space left")
	fifo := filepath.Join(t.TempDir(), "fifo")
	must(t, unix.Mkfifo(fifo, 0o600))
	reader, err := os.OpenFile(fifo, os.O_RDONLY|unix.O_NONBLOCK, 0)
	must(t, err)
	must(t, write(fifo, true, "text"))
	if got, err := io.ReadAll(reader); string(got) != "text" {
		t.Errorf("read %q, %v", got, err)
	}
	f, err := Create(fifo, false)
	must(t, err)
	must(t, reader.Close())
	_, _ = io.WriteString(f, "text")
	_, err = f.Commit()
	checkRefused(t, err, "reader has gone")
}

func TestGzip(t *testing.T) {
	name, text := filepath.Join(t.TempDir(), "out.gz"), strings.Repeat("several blocks ", 300_000)
	must(t, write(name, false, text))
	packed, err := os.ReadFile(name)
	must(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	if got, err := io.ReadAll(reader); err != nil || string(got) != text {
		t.Errorf("unpacked %d of %d bytes: %v", len(got), len(text), err)
	}
}
