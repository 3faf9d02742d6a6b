package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/jvmtest"
)

// sudoHostSetup runs in a new mount namespace, and installs the drop-ins over a copy of /etc.
const sudoHostSetup = `set -e
dir=$1 jsa=$2 probe=$3 doc=$4 jdk=$5 classes=$6
mount -t tmpfs -o mode=755 none "$dir"
cd "$dir"
cp -a /etc etc
mount --bind etc /etc
for account in metadata:61001 full:61002 nothing:61003; do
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
echo "full ALL = (root, nothing) NOPASSWD: /bin/sh, $dir/my\\ tools/probe" >/etc/sudoers.d/probe
chmod 440 /etc/sudoers.d/probe
visudo -c

mkdir bin run capable jdk 'my tools' links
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

// sudoHost is a private view of this machine, with real sudo and the users metadata, full and nothing.
type sudoHost struct {
	holder *jvmtest.Process
	dir    string
}

func newSudoHost(t *testing.T, jdk jvmtest.JDK, classes string) sudoHost {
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
	doc, err := filepath.Abs("../sudoers-doc")
	if err != nil {
		t.Fatal(err)
	}
	// Go's test cache watches only the files that the test itself opens.
	for _, name := range []string{"jsa-metadata", "jsa-full"} {
		if _, err := os.ReadFile(filepath.Join(doc, name)); err != nil {
			t.Fatal(err)
		}
	}
	unshare, _ := exec.LookPath("unshare")
	holder := jvmtest.Spawn(t, unshare, "--mount", "--propagation", "private", "sh", "-c", sudoHostSetup, "setup",
		dir, jvmtest.Binary(t), jvmtest.Build(t, "./internal/invoker/testdata/probe"), doc, jdk.Home, classes)
	holder.Await(t, "READY")
	return sudoHost{holder, dir}
}

// run runs a program as a user, with no terminal, and checks its exit code.
func (h sudoHost) run(t *testing.T, exit int, user string, args ...string) jvmtest.Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	// env is there because setpriv still has its capabilities when it starts a program.
	cmd := exec.CommandContext(ctx, "nsenter", append([]string{"--mount", "--target", h.holder.Target(),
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
