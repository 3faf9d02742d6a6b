package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func hexAddress(t *testing.T, text string) int64 {
	t.Helper()
	a, err := strconv.ParseInt(text, 0, 64)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func wantWhatis(t *testing.T, vm *jvmtest.JVM, a int64, pattern string) {
	t.Helper()
	if got := jvmtest.Text(t, "whatis", fmt.Sprintf("%#x", a), vm.Target()); !regexp.MustCompile(pattern).MatchString(got) {
		t.Errorf("got %q, want %s", got, pattern)
	}
}

func checkWhatisObjects(t *testing.T, vm *jvmtest.JVM) {
	address := func(expr string) int64 {
		return hexAddress(t, jvmtest.JSON[struct{ Result struct{ Address string } }](t, "inspect", "--depth", "1", expr, vm.Target()).Result.Address)
	}
	wantWhatis(t, vm, address("Readouts.twin")+vm.Truth.Int(t, "offset")+7, `Readouts\$Twin object .*: the field second\n`)
	wantWhatis(t, vm, address("Readouts.longs")+vm.Truth.Int(t, "element 7"), `\[J object .*: element 7\n`)
	wantWhatis(t, vm, address("Readouts.class")+vm.Truth.Int(t, "static offset"), `Class object of Readouts .*: the field longs\n`)
}

// checkWhatisNative has the JVM itself follow the pointers that `vmstructs` locates, which tests both commands.
func checkWhatisNative(t *testing.T, vm *jvmtest.JVM) {
	type tables struct {
		Types []struct {
			Name   string
			Size   int64
			Fields []struct {
				Name, Address string
				Offset        int64
			}
		}
	}
	places := map[string]int64{}
	for _, typ := range jvmtest.JSON[tables](t, "vmstructs", vm.Target()).Types {
		places[typ.Name] = typ.Size
		for _, f := range typ.Fields {
			if places[typ.Name+"::"+f.Name] = f.Offset; f.Address != "" {
				places[typ.Name+"::"+f.Name] = hexAddress(t, f.Address)
			}
		}
	}
	if got := jvmtest.JSON[tables](t, "vmstructs", "ArrayKlass", vm.Target()).Types; len(got) != 1 || got[0].Size != places["ArrayKlass"] {
		t.Errorf("want ArrayKlass alone, got %v", got)
	}
	word := func(a int64) int64 { return vm.Send(t, fmt.Sprint("word ", a)).Int(t, "word") }

	klass := hexAddress(t, jvmtest.JSON[classesResult](t, "classes", "Readouts$Defin*", vm.Target()).Classes[0].Address)
	wantWhatis(t, vm, klass+16, `offset 16 in the class Readouts\$Definer `)
	method := word(word(klass+places["InstanceKlass::_methods"]) + 8)
	wantWhatis(t, vm, method, `start of the method Readouts\$Definer.<init>\(Ljava/lang/ClassLoader;\)V`)
	wantWhatis(t, vm, word(method+places["Method::_constMethod"])+places["ConstMethod"]+1, `offset 1 in the bytecode of Readouts\$Definer.<init>`)
	wantWhatis(t, vm, word(method+places["Method::_i2i_entry"]), `interpreter's code for "method entry point`)
	wantWhatis(t, vm, word(places["StubRoutines::_call_stub_return_address"]), `the stub "StubRoutines`)
	wantWhatis(t, vm, places["Universe::_collectedHeap"], `start of Universe::_collectedHeap\n.*libjvm.so`)
	wantWhatis(t, vm, word(places["Arguments::_java_command"]), `the malloc chunk of \d\d B.*\n.* rw- `)

	// The main thread is the one that reads stdin, and the kernel knows its stack pointer.
	awaitReadingStdin(t, vm.PID)
	threads := vm.Jcmd(t, "Thread.print")
	tid := hexAddress(t, regexp.MustCompile(`"main" .* nid=(\w+)`).FindStringSubmatch(threads)[1])
	call := strings.Fields(string(readBytes(t, fmt.Sprintf("/proc/%d/task/%d/syscall", vm.PID, tid))))
	wantWhatis(t, vm, hexAddress(t, call[len(call)-2]), fmt.Sprintf(`stack of the thread "main" \(tid %d\)`, tid))

	if vm.JDK.Release > 8 {
		compiled := regexp.MustCompile(`(?m) 0 (java\.lang\.String\.hashCode\(\)I) \[\w+, (\w+)`).FindStringSubmatch(vm.Jcmd(t, "Compiler.codelist"))
		if compiled == nil {
			t.Fatal("String.hashCode is not compiled")
		}
		wantWhatis(t, vm, hexAddress(t, compiled[2]), "compiled code of "+regexp.QuoteMeta(compiled[1]))
	}
	jvmtest.Fails(t, 5, "whatis", "0x10", vm.Target())
	jvmtest.Fails(t, 2, "whatis", "main", vm.Target())
}
