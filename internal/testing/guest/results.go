package guest

import (
	"archive/tar"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Results is the directory in the guest whose files come back to the host, if Machine.Results is set.
// They travel as a tar archive in a PCI device's memory, which is a file of the host. That needs no
// driver, where the disks need modules, and the console would take minutes.
const Results = "/results"

func resultsDevice(archive string) []string {
	return []string{"-object", "memory-backend-file,id=results,share=on,size=128M,mem-path=" + archive, "-device", "ivshmem-plain,memdev=results,addr=9"}
}

// unpack writes the directories, files and links of an archive below dir.
func unpack(archive, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return eachEntry(archive, func(h *tar.Header, data []byte) error {
		switch name := filepath.Clean(h.Name); {
		case unneeded.MatchString("/" + name):
		case h.Typeflag == tar.TypeDir:
			return root.MkdirAll(name, 0o755)
		case h.Typeflag == tar.TypeReg:
			return root.WriteFile(name, data, fs.FileMode(h.Mode).Perm())
		case h.Typeflag == tar.TypeSymlink:
			link := h.Linkname
			if filepath.IsAbs(link) {
				link, _ = filepath.Rel(filepath.Dir("/"+name), link)
			}
			if err := root.Symlink(link, name); !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
		return nil
	})
}
