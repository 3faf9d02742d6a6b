// Package vmtest boots a kernel that has Yama, and runs the tests of ./inside there. See `make test-vm`.
package vmtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/guest"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func TestInDebiansKernel(t *testing.T) {
	if os.Getenv("JSA_VM") == "" {
		t.Skip("run by `make test-vm`")
	}
	t.Parallel()
	runtime := filepath.Join(t.TempDir(), "jre")
	// Later JDKs may come without the modules that jlink needs.
	jlink := exec.Command(jvmtest.Need(t, "21").Tool("jlink"), "-J-XX:TieredStopAtLevel=1", "--add-modules", "java.base", "--no-header-files", "--output", runtime)
	if out, err := jlink.CombinedOutput(); err != nil {
		t.Fatalf("jlink: %v\n%s", err, out)
	}
	machine := guest.Machine{
		Kernel:   os.Getenv("JSA_KERNEL"),
		Packages: []string{"sudo", "libaudit1", "libcap-ng0", "libpam0g", "libpam-modules", "libselinux1", "libpcre2-8-0"},
	}
	machine.Files = map[string]string{
		"/usr/local/bin/jsa": machine.Build(t, "./cmd/jsa"),
		"/opt/jre":           runtime,
		"/opt/classes":       jvmtest.Fixture{Class: "Guarded"}.Compile(t),
	}
	machine.Test(t, "./internal/testing/vmtest/inside", strings.Fields(os.Getenv("JSA_GUEST_FLAGS"))...)
}
