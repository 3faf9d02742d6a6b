package main

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
)

// version is set by the linker for a build that has no git history to take one from.
var version string

// build is the result of `jsa version`.
type build struct {
	Version   string `json:"version"`
	Commit    string `json:"commit,omitzero"`
	Go        string `json:"go"`
	Arch      string `json:"arch"`
	NewestJDK int    `json:"newest_jdk"`
}

func versionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Show which build of jsa this is",
		Example: `  jsa version --json`,
		Args:    arguments(),
		RunE:    func(*cobra.Command, []string) error { return a.showVersion() },
	}
}

func (a *app) showVersion() error {
	b := build{Version: version, Go: runtime.Version(), Arch: runtime.GOARCH, NewestJDK: hotspot.NewestRelease}
	if info, ok := debug.ReadBuildInfo(); ok {
		b.Version = cmp.Or(b.Version, info.Main.Version)
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				b.Commit = setting.Value
			}
		}
	}
	return show(a, 0, b, func(p *render.Page, b build) {
		p.Linef("jsa %s", b.Version)
		if b.Commit != "" {
			p.Linef("commit %s", b.Commit)
		}
		p.Linef("built with %s for linux/%s; tested up to JDK %d", b.Go, b.Arch, b.NewestJDK)
	})
}
