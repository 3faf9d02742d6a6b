package inside

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// checkTrace takes the path of kernels without a sound uprobe_multi. The operation runs on the VM
// thread, which is not the process's first, and its end is a return probe.
func (vm *jvm) checkTrace(t *testing.T) {
	run(t, alice, jsa, "trace", "gc", vm.pid).want(t, codeAccess, "CAP_SYS_ADMIN", "--sudo")

	cmd := exec.CommandContext(t.Context(), jsa, "trace", "probe", "vmops", "--json", "--sudo", "--duration", "1m", vm.pid)
	cmd.SysProcAttr, cmd.Stderr = as(alice), os.Stderr
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	lines := bufio.NewScanner(stdout)
	lines.Scan()
	ready := result{output: lines.Text()}.want(t, 0, `"event":"ready"`)
	if strings.HasPrefix(read(t, "/proc/sys/kernel/osrelease"), "6.1.") {
		ready.want(t, 0, `"mechanism":"perf_event"`)
	}
	vm.send(t, "gc")
	check(t, cmd.Process.Signal(os.Interrupt))
	var rest result
	for lines.Scan() {
		rest.output += lines.Text()
	}
	check(t, cmd.Wait())
	rest.want(t, 0, `"probe":"vmops-begin","operation":"GenCollectFull"`, `"probe":"vmops-end"`, `"lost":0,"complete":true`)
}
