package jvmtest

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// CompileC compiles testdata/NAME against the JDK's JNI headers, with more arguments for the
// compiler, and returns the output's path. Without a C compiler the test is skipped.
func (j JDK) CompileC(t testing.TB, name string, more ...string) string {
	t.Helper()
	if _, err := exec.LookPath("cc"); err != nil {
		Skip(t, "no C compiler")
	}
	java, err := filepath.EvalSymlinks(j.Tool("javac"))
	check(t, err)
	root, err := moduleRoot()
	check(t, err)
	include, output := filepath.Join(java, "../../include"), filepath.Join(t.TempDir(), name+".out")
	args := append([]string{"-I", include, "-I", filepath.Join(include, "linux"), "-o", output, filepath.Join(root, "testdata", name)}, more...)
	if out, err := exec.Command("cc", args...).CombinedOutput(); err != nil {
		t.Fatalf("cc %v: %v\n%s", args, err, out)
	}
	return output
}
