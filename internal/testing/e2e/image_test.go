package e2e

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// An unpackedImage is an image's files, and the process that its configuration asks for, as umoci reads them.
type unpackedImage struct {
	root    string
	Process struct {
		Args, Env []string
		Cwd       string
	}
	Annotations map[string]string
}

// unpackImage reads an archive with skopeo and umoci, and not with the library that wrote it.
func unpackImage(t *testing.T, archive string, skopeoOptions ...string) unpackedImage {
	t.Helper()
	needToRun(t, "skopeo", "--version")
	needToRun(t, "umoci", "--version")
	if os.Geteuid() != 0 {
		jvmtest.Skip(t, "unpacking an image with its owners takes root")
	}
	dir := t.TempDir()
	runIn(t, dir, nil, slices.Concat([]string{"skopeo"}, skopeoOptions, []string{"copy", "oci-archive:" + archive, "oci:layout:jsa"})...)
	runIn(t, dir, nil, "umoci", "unpack", "--image", "layout:jsa", "bundle")
	image := jvmtest.Decode[unpackedImage](t, jvmtest.Result{Stdout: runIn(t, dir, nil, "cat", "bundle/config.json")})
	image.root = filepath.Join(dir, "bundle/rootfs")
	return image
}

// A securityContext is a container's user and group, and its capabilities as setpriv takes them.
type securityContext struct{ id, capabilities string }

const (
	podUser = "54321"
	// runtimeDefault is what containerd and Docker give a container.
	runtimeDefault = "-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap," +
		"+net_bind_service,+net_raw,+sys_chroot,+mknod,+audit_write,+setfcap"
)

// The contexts that the profiles of `kubectl debug` lead to. A user other than root keeps no capability.
var (
	generalProfile    = securityContext{"0", runtimeDefault + ",+sys_ptrace"}
	baselineProfile   = securityContext{"0", runtimeDefault}
	restrictedProfile = securityContext{podUser, runtimeDefault}
)

// podScript becomes a JVM of an ordinary user, whose JDK, classes and cgroup files exist only in its own mount namespace.
const podScript = `set -e
read pid rest </proc/self/stat; echo $pid >pid
mount -t proc proc /proc; mount -t tmpfs -o mode=755 tmpfs "$1"; cd "$1"
mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup; mkdir jdk; mount --bind "$2" jdk; cp -R --no-preserve=mode "$3" classes; shift 3
exec setpriv --reuid=` + podUser + ` --regid=` + podUser + ` --clear-groups --pdeathsig keep env jdk/bin/java "$@" -cp classes Contained`

// startPod returns a JVM that is the first process of its pid namespace, and its pid outside.
func startPod(t *testing.T) (vm *jvmtest.JVM, pid string) {
	unshare := []string{"unshare", "--pid", "--mount", "--kill-child"}
	needToRun(t, append(unshare, "mount", "-t", "proc", "proc", "/proc")...)
	public, _ := publicJSA(t)
	places := []string{public, jvmtest.Need(t, "21").Home, jvmtest.Fixture{Class: "Contained"}.Compile(t)}
	vm = startContained(t, slices.Concat(unshare, []string{"sh", "-c", podScript, "sh"}, places, containedOptions(t))...)
	return vm, strings.TrimSpace(runIn(t, vm.Dir, nil, "cat", "pid"))
}

// beside returns the command that runs a program inside the image, in the pid namespace of a process.
func (i unpackedImage) beside(pid string, as securityContext, program ...string) []string {
	const mounts = `mkdir -p "$0/proc" && mount -t proc proc "$0/proc" && exec "$@"`
	unshare, _ := exec.LookPath("unshare")
	return slices.Concat(
		[]string{"nsenter", "--target", pid, "--pid", "unshare", "--mount", "sh", "-c", mounts, i.root},
		[]string{"setpriv", "--no-new-privs", "--bounding-set=" + as.capabilities, "env", "-i"}, i.Process.Env,
		[]string{unshare, "--root", i.root, "--wd", i.Process.Cwd, "--setuid", as.id, "--setgid", as.id}, program)
}

func checkFailsWith(t *testing.T, command []string, exit int, words string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	out, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != exit || !strings.Contains(string(out), words) {
		t.Errorf("want exit %d and %q, got %d and %.500s", exit, words, got, out)
	}
}

func checkImage(t *testing.T, archive string) {
	image := unpackImage(t, archive)
	config := jvmtest.Result{Stdout: runIn(t, "/", nil, "skopeo", "inspect", "--config", "oci-archive:"+archive)}
	if got := jvmtest.Decode[struct{ Config struct{ User string } }](t, config).Config.User; got != "0:0" {
		t.Errorf("the user is %q, whom an added capability would not reach", got)
	}
	if got := image.Annotations["org.opencontainers.image.version"]; got != "1.2.3" {
		t.Errorf("the version label is %q", got)
	}
	build, err := buildinfo.ReadFile(filepath.Join(image.root, "usr/bin/jsa"))
	if err != nil || strings.Contains(build.String(), "containerregistry") {
		t.Errorf("jsa must not link what writes the image: %v\n%v", err, build)
	}

	vm, pid := startPod(t)
	inside := func(t *testing.T, as securityContext, program ...string) string {
		t.Helper()
		return runIn(t, "/", nil, image.beside(pid, as, program...)...)
	}
	t.Run("with no command it lists the JVMs", func(t *testing.T) {
		lines := strings.Split(strings.TrimSpace(inside(t, generalProfile, image.Process.Args...)), "\n")
		if len(lines) != 2 || strings.Fields(lines[1])[0] != "1" || !strings.Contains(lines[1], "Contained") {
			t.Errorf("got %q", lines)
		}
	})
	t.Run("as root with SYS_PTRACE", func(t *testing.T) {
		checkContainedWith(t, vm, "1", image.beside(pid, generalProfile, "jsa"))
	})
	t.Run("as the JVM's user", func(t *testing.T) {
		if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); string(scope) >= "1" {
			jvmtest.Skip(t, "Yama asks for the capability")
		}
		checkContainedWith(t, vm, "Contained", image.beside(pid, restrictedProfile, "jsa"))
		for _, file := range []string{"app.snap", "/var/tmp/app.snap"} {
			inside(t, restrictedProfile, "jsa", "snapshot", "1", "-o", file)
		}
	})
	t.Run("as root without SYS_PTRACE", func(t *testing.T) {
		checkFailsWith(t, image.beside(pid, baselineProfile, "jsa", "histo", "1"), exitRefused, "--profile=general")
	})
	t.Run("a snapshot leaves through stdout", func(t *testing.T) {
		dir := t.TempDir()
		save := []string{"bash", "-o", "pipefail", "-c", `"$@" | gzip -1 >app.snap.gz`, "bash"}
		runIn(t, dir, nil, append(save, image.beside(pid, generalProfile, "jsa", "snapshot", "1", "-o", "-")...)...)
		checkKnownCounts(t, jvmtest.JSON[histoResult](t, "histo", filepath.Join(dir, "app.snap.gz")).rows(), vm.Truth)
	})
	t.Run("in a pod that has no memory to spare", func(t *testing.T) {
		const limit = `mkdir memory && echo 20000000 | tee memory.max >memory/memory.limit_in_bytes`
		runIn(t, "/proc/"+pid+"/root/sys/fs/cgroup", nil, "sh", "-c", limit)
		inside(t, generalProfile, "jsa", "histo", "--live", "1")
		inPod := image
		inPod.Process.Env = append([]string{"KUBERNETES_SERVICE_HOST=kubernetes.example.com"}, image.Process.Env...)
		checkFailsWith(t, inPod.beside(pid, generalProfile, "jsa", "histo", "--live", "1"), 1, "can safely be taken")
	})
	t.Run("sleep", func(t *testing.T) { inside(t, restrictedProfile, "sleep", "0.01") })
}

// The files are stand-ins, since a build for another architecture takes minutes.
func TestImageOfTwoArchitectures(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const pack = `for arch in amd64 arm64; do mkdir $arch && printf $arch >$arch/built-for; done
"$0" layout 1.2.3+dirty amd64=amd64 arm64=arm64 && tar -C layout -cf jsa.tar .`
	runIn(t, dir, nil, "sh", "-c", pack, jvmtest.Build(t, "./packaging/image"))
	for _, arch := range []string{"amd64", "arm64"} {
		image := unpackImage(t, filepath.Join(dir, "jsa.tar:1.2.3_dirty"), "--override-arch", arch)
		files, label := runIn(t, image.root, nil, "cat", "built-for"), image.Annotations["org.opencontainers.image.architecture"]
		if files != arch || label != arch {
			t.Errorf("for %s, the files are those of %q and the configuration says %q", arch, files, label)
		}
	}
}
