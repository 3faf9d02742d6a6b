package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// sudoHostSetup runs in a new mount namespace, and installs the drop-ins over a copy of /etc.
const sudoHostSetup = `set -e
dir=$1 jsa=$2 probe=$3 doc=$4 jdk=$5 classes=$6 earlier=$7 rs=$8
mount -t tmpfs -o mode=755 none "$dir"
cd "$dir"
cp -a /etc etc
mount --bind etc /etc
for account in metadata:61001 full:61002 nothing:61003 earlier:61004; do
	name=${account%:*} id=${account#*:}
	echo "$name:x:$id:$id::/:/bin/sh" >>/etc/passwd
	echo "$name:*:1::::::" >>/etc/shadow
	echo "$name:x:$id:" >>/etc/group
done
sed -i '/^jsa:/d; /^jsa-metadata:/d' /etc/group
printf 'jsa-metadata:x:61011:metadata\njsa:x:61012:full\n' >>/etc/group
rm -rf /etc/sudoers.d
mkdir /etc/sudoers.d
printf 'Defaults !fqdn, !syslog, secure_path="/usr/local/bin:/usr/bin:/bin"\n@includedir /etc/sudoers.d\n' >/etc/sudoers
install -m 440 "$doc/jsa-metadata" "$doc/jsa-full" /etc/sudoers.d
echo "full ALL = (root, nothing) NOPASSWD: /bin/sh, $dir/my?tools/probe, $dir/links/probe" >/etc/sudoers.d/probe
chmod 440 /etc/sudoers.d/probe

mkdir bin run capable jdk 'my tools' links
if [ -n "$rs" ]; then
	# Its loader lies in root's cache, which other users cannot reach.
	loader=$(echo "$rs"/runtime/usr/lib/*/ld-linux*)
	install "$loader" loader
	install "$rs/usr/bin/sudo-rs" sudo
	"$loader" --library-path "${loader%/*}" "$rs/runtime/usr/bin/patchelf" --set-interpreter "$dir/loader" sudo
	chmod u+s sudo
	mount --bind sudo "$(command -v sudo)"
	sed -i 's/!fqdn, !syslog, //' /etc/sudoers
	for rule in /etc/sudoers.d/*; do "$rs/usr/bin/visudo-rs" -cf "$rule"; done
	sudo --version 2>&1 | grep sudo-rs
else
	install -m 440 "$earlier" /etc/sudoers.d/earlier
	visudo -c
fi
install "$jsa" bin/jsa
install "$probe" 'my tools/probe'
ln -s "$dir/my tools/probe" links/probe
install -g jsa -m 750 "$jsa" "$probe" capable
setcap cap_sys_ptrace=ep capable/jsa cap_sys_ptrace=ep capable/probe
mkdir -m 700 private
mkdir -m 1777 public
mkdir private/dir
echo secret >private/file
install -m 700 /bin/true root-program
install -m 640 private/file root-group-file
install -m 640 -g jsa private/file jsa-group-file

# A program that its user cannot read is not dumpable, which refuses access on a kernel without Yama too.
cp -r "$classes" classes
chmod -R a+rX classes
mount --bind "$jdk" jdk
install -m 711 jdk/bin/java unreadable-java
mount --bind unreadable-java jdk/bin/java

mount --bind bin /usr/local/bin
mount --bind run /run
echo READY
exec cat`

// sudoHost is a private view of this machine, with real sudo and the users metadata, full, earlier and nothing.
type sudoHost struct {
	holder *jvmtest.Process
	dir    string
}

// sudoRS returns the directory in which scripts/jdks.sh unpacks sudo-rs.
func sudoRS(t *testing.T) string {
	t.Helper()
	cache, _ := os.UserCacheDir()
	dir := filepath.Join(cache, "jsa", "unstable", "sudo-rs")
	if _, err := os.Stat(dir); err != nil && os.Getenv("CI") != "" {
		t.Fatal("sudo-rs is missing")
	} else if err != nil {
		jvmtest.Skip(t, "sudo-rs is missing")
	}
	return dir
}

// newSudoHost has the sudo-rs in the directory rs, or the machine's sudo if that is "".
func newSudoHost(t *testing.T, jdk jvmtest.JDK, classes, rs string) sudoHost {
	t.Helper()
	if os.Geteuid() != 0 || exec.Command("unshare", "--mount", "true").Run() != nil {
		jvmtest.Skip(t, "needs root and a mount namespace")
	}
	for _, tool := range []string{"sudo", "visudo", "setcap", "setpriv", "nsenter"} {
		if _, err := exec.LookPath(tool); err != nil {
			jvmtest.Skip(t, "needs "+tool)
		}
	}
	// t.TempDir is closed to other users.
	dir, err := os.MkdirTemp("/tmp", "jsa-sudo-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.Remove(dir) })
	doc, err := filepath.Abs("../../../sudoers-doc")
	if err != nil {
		t.Fatal(err)
	}
	// Go's test cache watches only the files that the test itself opens.
	earlier := filepath.Join(doc, "../testdata/earlier.sudoers")
	for _, rule := range []string{filepath.Join(doc, "jsa-metadata"), filepath.Join(doc, "jsa-full"), earlier} {
		readBytes(t, rule)
	}
	unshare, _ := exec.LookPath("unshare")
	holder := jvmtest.Spawn(t, unshare, "--mount", "--propagation", "private", "sh", "-c", sudoHostSetup, "setup",
		dir, jvmtest.Binary(t), jvmtest.Build(t, "./internal/sys/invoker/testdata/probe"), doc, jdk.Home, classes, earlier, rs)
	holder.Await(t, "READY")
	return sudoHost{holder, dir}
}

// hidingProcesses returns the host with a pid namespace under hidepid=2, whose first process is root's JVM.
func (h sudoHost) hidingProcesses(t *testing.T, class string) sudoHost {
	t.Helper()
	const script = `mount -t proc -o hidepid=2 proc /proc; cd "$1"; exec jdk/bin/java -Xmx64m -Xint -XX:-UsePerfData -cp classes "$2"`
	h.holder = jvmtest.Spawn(t, "nsenter", "--mount", "--target", h.holder.Target(), "unshare", "--mount", "--pid", "--kill-child", "sh", "-ec", script, "sh", h.dir, class)
	h.holder.Await(t, "READY")
	return h
}

// run runs a program as a user, with no terminal, and checks its exit code.
func (h sudoHost) run(t *testing.T, exit int, user string, args ...string) jvmtest.Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	// env is there because setpriv still has its capabilities when it starts a program.
	cmd := exec.CommandContext(ctx, "nsenter", append([]string{"--mount", "--target", h.holder.Target(), "--pid=/proc/" + h.holder.Target() + "/ns/pid_for_children",
		"setpriv", "--reuid", user, "--regid", user, "--init-groups", "env", "--chdir", h.dir}, args...)...)
	var stdout, stderr strings.Builder
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"PATH=/usr/local/bin:/usr/bin:/bin"}, &stdout, &stderr
	err := cmd.Run()
	r := jvmtest.Result{Args: args, Stdout: stdout.String(), Stderr: stderr.String(), Exit: cmd.ProcessState.ExitCode()}
	if r.Exit != exit {
		t.Errorf("as %s, want exit %d from %v (%v)", user, exit, r, err)
	}
	return r
}
