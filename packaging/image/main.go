// Command image writes an OCI image layout with one image for each architecture. Each ROOT is an image's files.
//
//	image DIRECTORY VERSION ARCH=ROOT...
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 4 {
		log.Fatal("usage: image DIRECTORY VERSION ARCH=ROOT...")
	}
	if err := write(os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		log.Fatal(err)
	}
}

func write(dir, version string, roots []string) error {
	var index v1.ImageIndex = empty.Index
	for _, pair := range roots {
		arch, root, _ := strings.Cut(pair, "=")
		platform := v1.Platform{OS: "linux", Architecture: arch}
		image, err := imageOf(root, version, platform)
		if err != nil {
			return fmt.Errorf("%s: %w", pair, err)
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &platform}})
	}
	// With one entry at the top, tools need no name to find the image, and pick the architecture themselves.
	top, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	// A tag cannot hold the + of a version such as 1.2.3+dirty.
	tag := strings.ReplaceAll(version, "+", "_")
	return top.AppendIndex(index, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": tag}))
}

func imageOf(root, version string, platform v1.Platform) (v1.Image, error) {
	layer, err := layerOf(root)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS: platform.OS, Architecture: platform.Architecture, RootFS: v1.RootFS{Type: "layers"}, Config: config(version),
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

func config(version string) v1.Config {
	return v1.Config{
		// There is no Entrypoint: kubectl would replace it and Docker add to it, so their commands would differ.
		Cmd: []string{"jsa", "ps"},
		Env: []string{"PATH=/usr/bin"},
		// A capability that is added to a container reaches no other user.
		User:       "0:0",
		WorkingDir: "/tmp",
		Labels: map[string]string{
			"org.opencontainers.image.title":       "jsa",
			"org.opencontainers.image.description": "Inspect a HotSpot JVM from outside. Needs the JVM's pid namespace and CAP_SYS_PTRACE.",
			"org.opencontainers.image.version":     version,
			"org.opencontainers.image.licenses":    "MIT",
		},
	}
}
