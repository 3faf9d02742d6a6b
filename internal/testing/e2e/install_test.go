package e2e

import (
	"debug/macho"
	"debug/pe"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// runIn runs a program that must succeed, in a directory and with more variables, and returns its stdout.
func runIn(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s%s", command, err, out, &stderr)
	}
	return string(out)
}

type builtFrom struct{ Version, Commit, Arch string }

// checkInstalled has an installed jsa count a fixture's objects, away from the checkout, and returns its build.
func checkInstalled(t *testing.T, jsa string) builtFrom {
	t.Helper()
	vm := jvmtest.Any(t).Start(t, jvmtest.Fixture{Class: "Holders", Args: []string{"1234"}})
	histogram := jvmtest.ParseHistogram(t, runIn(t, "/", nil, jsa, "histo", vm.Target()))
	want := jvmtest.Count{Instances: 1234, Bytes: 1234 * vm.Truth.Int(t, "size")}
	if got := histogram.ByName()["Holders$Link"]; got != want {
		t.Errorf("Holders$Link: got %+v, want %+v", got, want)
	}
	build := jvmtest.Decode[builtFrom](t, jvmtest.Result{Stdout: runIn(t, "/", nil, jsa, "version", "--json")})
	if text := runIn(t, "/", nil, jsa, "--version"); !strings.HasPrefix(text, "jsa "+build.Version+"\n") || build.Arch != runtime.GOARCH {
		t.Errorf("--version says %q, and the JSON %+v", text, build)
	}
	return build
}

func TestDist(t *testing.T) {
	jvmtest.Slow(t)
	t.Parallel()
	dist := t.TempDir()
	runIn(t, "../../..", nil, "make", "dist", "DIST="+dist, "ARCHS="+runtime.GOARCH, "LAPTOPS=darwin/arm64 windows/amd64", "VERSION=v1.2.3")
	if checked := runIn(t, dist, nil, "sha256sum", "--check", "SHA256SUMS"); strings.Count(checked, ": OK") != 7 {
		t.Errorf("want checksums of a tarball, a .deb, an .rpm, an image, two builds for laptops and the licences for Windows, got %s", checked)
	}
	if _, err := pe.Open(filepath.Join(dist, "jsa_1.2.3_windows_amd64.exe")); err != nil {
		t.Errorf("the build for Windows: %v", err)
	}
	checkMentions(t, runIn(t, dist, nil, "cat", "jsa_1.2.3_windows_amd64.LICENSES.txt"), "MIT License", "== github.com/spf13/cobra")
	runIn(t, dist, nil, "tar", "-xf", "jsa_1.2.3_darwin_arm64.tar.gz")
	if program, err := macho.Open(filepath.Join(dist, "jsa_1.2.3_darwin_arm64/bin/jsa")); err != nil || program.Cpu != macho.CpuArm64 {
		t.Errorf("the build for macOS is no program for arm64: %v", err)
	}
	t.Run("deb", func(t *testing.T) { checkDeb(t, dist) })
	t.Run("image", func(t *testing.T) { checkImage(t, filepath.Join(dist, "jsa_1.2.3.oci.tar")) })
}

func checkDeb(t *testing.T, dist string) {
	asRoot, root := []string{"unshare", "--map-root-user"}, t.TempDir()
	needToRun(t, append(asRoot, "dpkg", "--version")...)
	const install = `mkdir -p "$1/var/lib/dpkg" && PATH=$PATH:/usr/sbin:/sbin dpkg --root="$1" --log=/dev/null --path-include='*' --install jsa_1.2.3_*.deb`
	runIn(t, dist, nil, append(asRoot, "sh", "-c", install, "sh", root)...)
	if build := checkInstalled(t, filepath.Join(root, "usr/bin/jsa")); build.Version != "v1.2.3" {
		t.Errorf("the version is %q", build.Version)
	}
	for file, want := range map[string]string{
		"man/man1/jsa.1.gz":                  `jsa\-histo`,
		"man/man1/jsa-histo.1.gz":            `\fB\-\-live\fR`,
		"man/man1/jsa-trace-gc.1.gz":         "jsa trace gc 4242",
		"bash-completion/completions/jsa":    "__complete",
		"zsh/vendor-completions/_jsa":        "__complete",
		"fish/vendor_completions.d/jsa.fish": "__complete",
		"doc/jsa/sudoers-doc/jsa-full":       " /usr/bin/jsa",
		"doc/jsa/THIRD-PARTY-LICENSES":       "Nuno Cruces",
		"doc/jsa/docs/commands/heap.md":      "## histo",
	} {
		if !strings.Contains(runIn(t, root, nil, "zcat", "-f", "usr/share/"+file), want) {
			t.Errorf("%s lacks %q", file, want)
		}
	}
	if granted := runIn(t, root, nil, "find", ".", "-path", "./etc", "-o", "-type", "f", "-perm", "/6022"); granted != "" {
		t.Errorf("the package must configure and grant nothing, but has %s", granted)
	}
	runIn(t, dist, nil, "sh", "-c", `tar -xzf jsa_1.2.3_linux_*.tar.gz --strip-components=1 && cmp bin/jsa "$0/usr/bin/jsa"`, root)
}

// This sees what is committed, and so also a file that was never added.
func TestGoInstallInAFreshClone(t *testing.T) {
	jvmtest.Slow(t)
	t.Parallel()
	needToRun(t, "git", "rev-parse", "HEAD")
	clone, bin := t.TempDir(), t.TempDir()
	runIn(t, "../../..", nil, "sh", "-c", `git clone -q --depth 1 "file://$PWD" "$0"`, clone)
	// Only -trimpath lets a new directory use the build cache. cgo is left to its default, as users have it.
	runIn(t, clone, []string{"GOBIN=" + bin, "GOFLAGS=-trimpath", "CGO_ENABLED="}, "go", "install", "./cmd/jsa")
	commit := strings.TrimSpace(runIn(t, clone, nil, "git", "rev-parse", "HEAD"))
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	if build := checkInstalled(t, filepath.Join(bin, "jsa")); build.Commit != commit || !strings.HasPrefix(build.Version, "v") {
		t.Errorf("built from %s, but jsa says %+v", commit, build)
	}
}
