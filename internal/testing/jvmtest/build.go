package jvmtest

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// programs maps a package's path to the func() (string, error) that builds it once.
var programs sync.Map

const jsaPackage = "./cmd/jsa"

// Binary returns the path of jsa, built from the present source. It has the race detector if the test has.
func Binary(t T) string {
	t.Helper()
	return Build(t, jsaPackage)
}

func detectsRaces() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Build builds a main package, given by its path from the module's root, once per test run, and returns the program.
func Build(t T, pkg string) string {
	t.Helper()
	once, _ := programs.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return buildProgram(pkg) }))
	program, err := once.(func() (string, error))()
	check(t, err)
	return program
}

func buildProgram(pkg string) (string, error) {
	sources, err := readSources(pkg)
	if err != nil {
		return "", err
	}
	cgo, race := withoutCgo, "-race=false"
	if pkg == jsaPackage && detectsRaces() {
		cgo, race = withCgo, "-race"
	}
	dir, err := buildInCache(append(sources, pkg, race), func(dir string) error {
		_, err := goTool(cgo, "build", race, "-buildvcs=false", "-o", dir, pkg)
		return err
	})
	return filepath.Join(dir, path.Base(pkg)), err
}

// listSources has `go list` print the directories and files of this module that a program is built from.
const listSources = `{{if and .Module .Module.Main}}{{$dir := .Dir}}{{println .Module.GoMod}}{{println $dir}}` +
	`{{range .GoFiles}}{{$dir}}/{{println .}}{{end}}{{range .SFiles}}{{$dir}}/{{println .}}{{end}}` +
	`{{range .EmbedFiles}}{{$dir}}/{{println .}}{{end}}{{end}}`

// readSources returns the text of a program's source files. Go's test cache watches the files and
// directories that the test process itself opens, so this also keeps it from reporting a stale pass.
func readSources(pkg string) ([]string, error) {
	list, err := goTool(withoutCgo, "list", "-buildvcs=false", "-deps", "-f", listSources, pkg)
	if err != nil {
		return nil, err
	}
	var sources []string
	for line := range strings.Lines(list) {
		name := strings.TrimSuffix(line, "\n")
		if _, err := os.ReadDir(name); err == nil || name == "" {
			continue
		}
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		sources = append(sources, name, string(text))
	}
	return sources, nil
}

// Only the race detector needs cgo.
const withoutCgo, withCgo = "CGO_ENABLED=0", "CGO_ENABLED=1"

func goTool(cgo string, args ...string) (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = root, append(os.Environ(), cgo), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &stderr)
	}
	return string(out), nil
}
