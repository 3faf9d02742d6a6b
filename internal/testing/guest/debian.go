package guest

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// cached returns the path of a file in the cache, which fill makes in a scratch directory if it is missing.
func (a Arch) cached(name string, fill func(scratch, file string) error) (string, error) {
	dir, err := a.cacheDir()
	if err != nil {
		return "", err
	}
	file := filepath.Join(dir, name)
	if _, err := os.Stat(file); err == nil {
		return file, nil
	}
	scratch, err := os.MkdirTemp(dir, "scratch-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	if err := fill(scratch, filepath.Join(scratch, name)); err != nil {
		return "", err
	}
	return file, os.Rename(filepath.Join(scratch, name), file)
}

func (a Arch) cacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "jsa", "guest", string(a))
	return dir, os.MkdirAll(filepath.Join(dir, "lists", "partial"), 0o755)
}

// updated holds the architectures whose package lists this process has fetched.
var (
	updated = map[Arch]bool{}
	aptMu   sync.Mutex
)

// apt runs one of apt's tools with lists of its own, so that it needs no root and can serve any architecture.
func (a Arch) apt(workDir, tool string, args ...string) (string, error) {
	aptMu.Lock()
	defer aptMu.Unlock()
	dir, err := a.cacheDir()
	if err != nil {
		return "", err
	}
	me, err := user.Current()
	if err != nil {
		return "", err
	}
	run := func(tool string, args ...string) (string, error) {
		cmd := exec.Command(tool, append([]string{
			"-o", "Dir::State::Lists=" + dir + "/lists", "-o", "Dir::State::Status=/dev/null", "-o", "Dir::Cache=" + dir,
			"-o", "APT::Architecture=" + string(a), "-o", "APT::Architectures=" + string(a), "-o", "APT::Sandbox::User=" + me.Username,
		}, args...)...)
		cmd.Dir, cmd.Env = workDir, append(os.Environ(), "LC_ALL=C")
		return output(cmd)
	}
	if !updated[a] {
		if _, err := run("apt-get", "-qq", "update"); err != nil {
			return "", err
		}
		updated[a] = true
	}
	return run(tool, args...)
}

// download writes the files of a package to a tar archive, which keeps set-user-id bits without root.
func (a Arch) download(name, scratch, archive string) error {
	if _, err := a.apt(scratch, "apt-get", "-qq", "download", name); err != nil {
		return err
	}
	debs, _ := filepath.Glob(filepath.Join(scratch, "*.deb"))
	if len(debs) != 1 {
		return fmt.Errorf("apt gave %d files for the package %s", len(debs), name)
	}
	contents, err := output(exec.Command("dpkg-deb", "--fsys-tarfile", debs[0]))
	if err != nil {
		return err
	}
	return os.WriteFile(archive, []byte(contents), 0o644)
}

func (a Arch) contents(name string) (string, error) {
	return a.cached(name+".tar", func(scratch, file string) error { return a.download(name, scratch, file) })
}

// Unpack returns a directory in the cache that holds the files of a package and the libraries of a JVM.
func (a Arch) Unpack(name string) (string, error) {
	return a.cached(name+".root", func(_, root string) error {
		if err := os.Mkdir(root, 0o755); err != nil {
			return err
		}
		for _, name := range append([]string{name}, basePackages...) {
			archive, err := a.contents(name)
			if err != nil {
				return err
			}
			if err := unpack(archive, root); err != nil {
				return err
			}
		}
		return nil
	})
}

func (a Arch) kernel(name string) (string, error) {
	return a.cached(name+".vmlinuz", func(scratch, file string) error {
		depends, err := a.apt(scratch, "apt-cache", "depends", name)
		if err != nil {
			return fmt.Errorf("apt's sources must be Debian's: %w", err)
		}
		if m := regexp.MustCompile(`Depends: (linux-image-\S+)`).FindStringSubmatch(depends); m != nil {
			name = m[1]
		}
		archive := filepath.Join(scratch, "kernel.tar")
		if err := a.download(name, scratch, archive); err != nil {
			return err
		}
		return eachEntry(archive, func(h *tar.Header, data []byte) error {
			if !strings.HasPrefix(h.Name, "./boot/vmlinuz") {
				return nil
			}
			return os.WriteFile(file, data, 0o644)
		})
	})
}

func eachEntry(archive string, visit func(*tar.Header, []byte) error) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	for entries := tar.NewReader(file); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		data, err := io.ReadAll(entries)
		if err != nil {
			return err
		}
		if err := visit(header, data); err != nil {
			return err
		}
	}
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s", cmd, err, &stderr)
	}
	return string(out), nil
}
