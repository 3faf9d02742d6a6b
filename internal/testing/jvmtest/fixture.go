package jvmtest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Fixture is a Java program and the way to start it.
//
// It is one source file in the default package, compiled together with testdata/Fixture.java, through which it
// prints its truth and takes commands. Two comment lines in the source steer the compiler:
//
//	// jdk: 21
//	// javac: --add-exports java.base/jdk.internal.vm.annotation=ALL-UNNAMED
//
// The first gives the oldest release that can compile and run it; the default is 8.
type Fixture struct {
	Class  string   // the main class; its source is testdata/CLASS.java
	Source string   // generated source, in place of that file
	Flags  []string // JVM options; they follow the defaults, and so override them
	Args   []string // arguments of main
	Jar    string   // the compiled fixture as a jar, to run in place of its directory
	// Libraries are jars that it is compiled against, and runs with.
	Libraries []string
	// Env has more variables for its environment, as NAME=VALUE.
	Env []string
}

const defaultFixtureRelease = 8

var (
	jdkComment   = regexp.MustCompile(`(?m)^// jdk: (\d+)$`)
	javacComment = regexp.MustCompile(`(?m)^// javac: (.+)$`)
)

// Compile returns a class path that holds the fixture. It is compiled once, by the oldest JDK that can,
// so that every later JDK runs the same class files.
func (f Fixture) Compile(t T) string {
	t.Helper()
	source := f.Source
	if source == "" {
		source = readTestdata(t, f.Class+".java")
	}
	support := readTestdata(t, "Fixture.java")

	release := defaultFixtureRelease
	if m := jdkComment.FindStringSubmatch(source); m != nil {
		release, _ = strconv.Atoi(m[1])
	}
	i := slices.IndexFunc(installed(), func(j JDK) bool { return j.Release >= release })
	if i < 0 {
		t.Fatalf("fixture %s needs JDK %d or later", f.Class, release)
	}
	javac := installed()[i].Tool("javac")

	dir, err := buildInCache(append([]string{javac, f.Class, source, support}, f.Libraries...), func(dir string) error {
		done := filepath.Join(dir, "compiled")
		if _, err := os.Stat(done); err == nil {
			return nil
		}
		args := slices.Concat(quickTool, []string{"-encoding", "UTF-8", "-d", ".", "-cp", strings.Join(append([]string{"."}, f.Libraries...), ":")})
		if m := javacComment.FindStringSubmatch(source); m != nil {
			args = append(args, strings.Fields(m[1])...)
		}
		if !slices.Contains(args, "-g:none") {
			args = append(args, "-g")
		}
		for name, text := range map[string]string{f.Class + ".java": source, "Fixture.java": support} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
				return err
			}
			args = append(args, name)
		}
		cmd := exec.Command(javac, args...)
		cmd.Dir, cmd.Env = dir, javaEnv()
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s in %s: %w\n%s", javac, dir, err, out)
		}
		return os.WriteFile(done, nil, 0o644)
	})
	check(t, err)
	return dir
}

// ClassPath returns the compiled fixture and its libraries.
func (f Fixture) ClassPath(t T) string {
	t.Helper()
	return strings.Join(append([]string{cmp.Or(f.Jar, f.Compile(t))}, f.Libraries...), ":")
}

func readTestdata(t T, name string) string {
	t.Helper()
	root, err := moduleRoot()
	check(t, err)
	text, err := os.ReadFile(filepath.Join(root, "testdata", name))
	check(t, err)
	return string(text)
}

// quickTool shortens the start of the JDK's own tools.
var quickTool = []string{"-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-Xshare:auto"}

// javaEnv keeps the user's JVM options out, and sets a locale in which class files can have any name.
func javaEnv() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "CLASSPATH"}, name)
	})
	return append(env, "LC_ALL=C.UTF-8")
}
