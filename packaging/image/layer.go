package main

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// layerOf packs a directory as root's and without times, so that the same files give the same digest.
func layerOf(root string) (v1.Layer, error) {
	var packed bytes.Buffer
	archive, files := tar.NewWriter(&packed), os.DirFS(root)
	err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		return add(archive, files, name)
	})
	if err != nil {
		return nil, err
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}

func add(archive *tar.Writer, files fs.FS, name string) error {
	info, err := fs.Stat(files, name)
	if err != nil {
		return err
	}
	full, err := tar.FileInfoHeader(info, "")
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Typeflag: full.Typeflag, Name: name, Mode: full.Mode, Size: full.Size}); err != nil || info.IsDir() {
		return err
	}
	content, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	_, err = archive.Write(content)
	return err
}
