// Package jvmtest starts Java fixtures on real JDKs and runs jsa against them.
//
//	jvmtest.Each(t, jvmtest.Matrix, func(t *testing.T, jdk jvmtest.JDK) {
//		vm := jdk.Start(t, jvmtest.Fixture{Class: "Idle", Flags: jdk.Flags(jvmtest.G1)})
//		got := jvmtest.JSON[histo](t, "histo", vm.Target())
//		want := vm.Histogram(t, "-all")
//		...
//	})
//
// The environment steers a run:
//
//	JSA_JDKS=17,25    run only the cells of these JDKs
//	JSA_TIER=quick    run a sample of each test's cells; JSA_TIER=rest runs the others
//	JSA_SKIPPED=FILE  append each skipped cell to FILE
//	CI=true           fail, rather than skip, where a JDK is missing
//
// With -short, every test that asks for a JDK is skipped.
package jvmtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// T is the part of testing.TB that starting programs needs, so that the benchmark can use this package too.
type T interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
}

// A Set names JDKs: by release ("17"), or by vendor and release ("debian-17").
type Set []string

// The JDKs that scripts/jdks.sh installs.
var (
	// Matrix holds the releases that get every test.
	Matrix = Set{"8", "11", "17", "21", "25", "26", "27"}
	// Legacy holds the releases on which only compressed-refs and layout work.
	Legacy = Set{"7"}
	// Smoke holds the other supported builds, which get one test of each feature.
	Smoke = Set{"9", "10", "20", "22", "23", "24", "debian-17"}
)

// Next is the release that is still in early access. It is in no set, unless JSA_JDKS names it.
const Next = "28"

// NextWarning is how jsa's warning about that release begins.
const NextWarning = "JDK " + Next + " is untested"

func init() {
	if os.Getenv("JSA_JDKS") != "" && selected(Next) {
		Matrix = append(Matrix, Next)
	}
}

// With returns the JDKs of s followed by those of more.
func (s Set) With(more Set) Set { return slices.Concat(s, more) }

// A JDK is an installed Java development kit.
type JDK struct {
	Name    string // as in a Set
	Release int    // 8, 11, 17, ...
	Home    string // holds bin/java
}

// Tool returns the path of one of the JDK's programs, such as "java" or "jcmd".
func (j JDK) Tool(name string) string { return filepath.Join(j.Home, "bin", name) }

// Need returns the named JDK. Where it is missing the test is skipped, or fails if CI=true.
func Need(t testing.TB, name string) JDK {
	t.Helper()
	enterTier(t)
	return require(t, name)
}

func require(t testing.TB, name string) JDK {
	t.Helper()
	if !selected(name) {
		Skip(t, "left out by JSA_JDKS")
	}
	jdk, ok := Find(name)
	if !ok {
		if note, err := os.ReadFile(filepath.Join(cacheDir(), "jdks", name+".dropped")); err == nil {
			Skip(t, strings.TrimSpace(string(note)))
		}
		if os.Getenv("CI") == "true" {
			t.Fatalf("JDK %s is missing; scripts/jdks.sh installs it", name)
		}
		Skip(t, "JDK "+name+" is not installed")
	}
	return jdk
}

// newestPortable is the newest release whose files work wherever they are mounted, and for any user.
// The later ones need a C library of their own, by its path in the cache.
const newestPortable = 25

// Any returns a recent JDK, for a test to which the release does not matter.
func Any(t testing.TB) JDK {
	t.Helper()
	enterTier(t)
	return Toolkit(t)
}

// Toolkit returns the same JDK as Any, to prepare what a test's cells have in common.
func Toolkit(t testing.TB) JDK {
	t.Helper()
	skipIfShort(t)
	var best JDK
	for _, jdk := range installed() {
		supported := slices.Contains(Matrix.With(Smoke), strconv.Itoa(jdk.Release))
		if supported && selected(jdk.Name) && (best.Home == "" || jdk.Release <= newestPortable) {
			best = jdk
		}
	}
	if best.Home == "" {
		return require(t, strconv.Itoa(newestPortable))
	}
	return best
}

// Skip skips the test and has it listed at the end of `make test`.
func Skip(t testing.TB, reason string) {
	t.Helper()
	if path := os.Getenv("JSA_SKIPPED"); path != "" {
		f, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		check(t, err)
		_, err = fmt.Fprintf(f, "%s: %s\n", t.Name(), reason)
		check(t, err)
		check(t, f.Close())
	}
	t.Skip(reason)
}

// Find returns the named JDK. Any vendor's build stands in for a bare release that is not in the cache.
func Find(name string) (JDK, bool) {
	all := installed()
	i := slices.IndexFunc(all, func(j JDK) bool { return j.Name == name })
	if i < 0 {
		i = slices.IndexFunc(all, func(j JDK) bool { return strconv.Itoa(j.Release) == name })
	}
	if i < 0 {
		return JDK{}, false
	}
	return all[i], true
}

func selected(name string) bool {
	only := os.Getenv("JSA_JDKS")
	return only == "" || slices.Contains(strings.Fields(strings.ReplaceAll(only, ",", " ")), name)
}

// installed lists the JDKs in the cache and on the machine, oldest first.
var installed = sync.OnceValue(func() []JDK {
	homes, _ := filepath.Glob("/usr/lib/jvm/*")
	if home := os.Getenv("JAVA_HOME"); home != "" {
		homes = append(homes, home)
	}
	if javac, err := exec.LookPath("javac"); err == nil {
		if javac, err = filepath.EvalSymlinks(javac); err == nil {
			homes = append(homes, filepath.Dir(filepath.Dir(javac)))
		}
	}
	cached, _ := filepath.Glob(filepath.Join(cacheDir(), "jdks", "*"))

	var all []JDK
	for _, home := range append(homes, cached...) {
		jdk, ok := identify(home)
		if ok && !slices.ContainsFunc(all, func(j JDK) bool { return j.Name == jdk.Name }) {
			all = append(all, jdk)
		}
	}
	slices.SortStableFunc(all, func(a, b JDK) int { return a.Release - b.Release })
	return all
})

var (
	releaseLine = regexp.MustCompile(`(?m)^JAVA_VERSION="(?:1\.)?(\d+)`)
	vendorLine  = regexp.MustCompile(`(?m)^IMPLEMENTOR="(\w+)`)
)

func identify(home string) (JDK, bool) {
	jdk := JDK{Name: filepath.Base(home), Home: home}
	if _, err := os.Stat(jdk.Tool("javac")); err != nil {
		return JDK{}, false
	}
	// Most of conda-forge's builds have no release file; their directories are named for the release.
	if release, err := strconv.Atoi(jdk.Name); err == nil {
		jdk.Release = release
		return jdk, true
	}
	text, _ := os.ReadFile(filepath.Join(home, "release"))
	release := releaseLine.FindSubmatch(text)
	if release == nil || strings.Contains(strings.ToLower(string(text)), "openj9") {
		return JDK{}, false
	}
	vendor := "local"
	if m := vendorLine.FindSubmatch(text); m != nil {
		vendor = strings.ToLower(string(m[1]))
	}
	jdk.Release, _ = strconv.Atoi(string(release[1]))
	jdk.Name = fmt.Sprintf("%s-%d", vendor, jdk.Release)
	return jdk, true
}

func check(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}
