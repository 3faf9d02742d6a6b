package guest

import (
	"archive/tar"
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
)

const (
	regular   = syscall.S_IFREG
	directory = syscall.S_IFDIR
	symlink   = syscall.S_IFLNK
)

// initramfs writes the kernel's "newc" cpio format, uncompressed: inflating is slow under emulation.
// Everything in it belongs to root.
type initramfs struct {
	out  *bufio.Writer // it keeps its first error
	dirs map[string]bool
}

func newInitramfs(w io.Writer) *initramfs {
	r := &initramfs{bufio.NewWriter(w), map[string]bool{"/": true}}
	// Debian's packages name their files on either side of these links.
	for _, dir := range []string{"/bin", "/sbin", "/lib", "/lib64"} {
		r.mkdirAll("/usr" + dir)
		r.add(dir, symlink|0o777, []byte("usr"+dir))
		r.dirs[dir] = true
	}
	return r
}

func (r *initramfs) mkdirAll(dir string) {
	if !r.dirs[dir] {
		r.dirs[dir] = true
		r.add(dir, directory|0o755, nil)
	}
}

func (r *initramfs) add(name string, mode int64, data []byte) {
	r.mkdirAll(path.Dir(name))
	r.record(name[1:], mode, data)
}

func (r *initramfs) record(name string, mode int64, data []byte) {
	const inode, uid, gid, links, mtime, device, checksum = 0, 0, 0, 1, 1, 0, 0
	header := fmt.Appendf(nil, "070701"+strings.Repeat("%08x", 13)+"%s\x00",
		inode, mode, uid, gid, links, mtime, len(data), device, device, device, device, len(name)+1, checksum, name)
	for _, part := range [][]byte{header, data} {
		_, _ = r.out.Write(part)
		_, _ = r.out.Write(make([]byte, -len(part)&3))
	}
}

func (r *initramfs) close() error {
	r.record("TRAILER!!!", 0, nil)
	return r.out.Flush()
}

var unneeded = regexp.MustCompile(`^/usr/share/(doc|man|locale|lintian)/|/gconv/`)

func (r *initramfs) addTar(archive string) error {
	return eachEntry(archive, func(h *tar.Header, data []byte) error {
		switch name := path.Join("/", h.Name); {
		case unneeded.MatchString(name):
		case h.Typeflag == tar.TypeDir:
			r.mkdirAll(name)
		case h.Typeflag == tar.TypeReg:
			r.add(name, regular|h.Mode, data)
		case h.Typeflag == tar.TypeSymlink:
			r.add(name, symlink|0o777, []byte(h.Linkname))
		case h.Typeflag == tar.TypeLink:
			r.add(name, symlink|0o777, []byte(path.Join("/", h.Linkname)))
		}
		return nil
	})
}

// addTree copies a file or a tree of the host, and lets every user of the guest read it.
func (r *initramfs) addTree(inside, outside string) error {
	outside, err := filepath.EvalSymlinks(outside)
	if err != nil {
		return err
	}
	return filepath.Walk(outside, func(file string, info fs.FileInfo, err error) error {
		name := path.Join(inside, strings.TrimPrefix(file, outside))
		switch {
		case err != nil:
		case info.IsDir():
			r.mkdirAll(name)
		case info.Mode()&fs.ModeSymlink != 0:
			var link string
			link, err = os.Readlink(file)
			r.add(name, symlink|0o777, []byte(link))
		default:
			mode := int64(0o644)
			if info.Mode()&0o100 != 0 {
				mode = 0o755
			}
			var data []byte
			data, err = os.ReadFile(file)
			r.add(name, regular|mode, data)
		}
		return err
	})
}
