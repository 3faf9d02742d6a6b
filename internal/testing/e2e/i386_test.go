package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/guest"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// jdk32 returns Debian's 32-bit JDK. Its java is a script, since the host has no 32-bit loader or libraries.
func jdk32(t *testing.T) jvmtest.JDK {
	if runtime.GOARCH != "amd64" {
		jvmtest.Skip(t, "only x86-64 runs 32-bit x86 programs")
	}
	root, err := guest.I386.Unpack("openjdk-17-jre-headless")
	if err != nil && os.Getenv("CI") != "true" {
		jvmtest.Skip(t, "apt cannot fetch Debian's 32-bit JDK")
	} else if err != nil {
		t.Fatal(err)
	}
	jdk := jvmtest.JDK{Name: "debian-17-i386", Release: 17, Home: t.TempDir()}
	script := strings.ReplaceAll(`#!/bin/sh
libs='ROOT/lib/i386-linux-gnu' home='ROOT/usr/lib/jvm/java-17-openjdk-i386'
exec "$libs/ld-linux.so.2" --library-path "$libs:ROOT/usr/lib/i386-linux-gnu:$home/lib" "$home/bin/java" "$@"
`, "ROOT", root)
	if err := os.Mkdir(filepath.Join(jdk.Home, "bin"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(jdk.Tool("java"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	return jdk
}

func TestI386(t *testing.T) {
	jvmtest.Slow(t)
	t.Parallel()
	vm := jdk32(t).Start(t, jvmtest.Fixture{Class: "Pointers", Flags: []string{"-XX:+PrintFlagsFinal"}})

	t.Run("compressed-refs", func(t *testing.T) {
		got := jvmtest.JSON[refsResult](t, "compressed-refs", vm.Target())
		if got.AddressSize != 4 || vm.Truth.Int(t, "address size") != 4 || got.HeaderSize != vm.Truth.Int(t, "header size") || len(got.Types) != 9 ||
			got.Oops.Enabled || got.Klasses.Enabled || got.Oops.Size != 4 || got.Klasses.Size != 4 || got.MaxHeap != 128<<20 {
			t.Errorf("got %+v, and Unsafe says %v", got, vm.Truth)
		}
		for _, typ := range got.Types {
			if have, want := fmt.Sprint(typ.Size, typ.ArrayBase), vm.Truth.Get(t, typ.Name); have != want {
				t.Errorf("%s has size and array base %s, and Unsafe says %s", typ.Name, have, want)
			}
		}
	})

	t.Run("flags", func(t *testing.T) {
		got := map[string]string{}
		for _, f := range jvmtest.JSON[struct{ Flags []flag32 }](t, "flags", "--all", vm.Target()).Flags {
			got[f.Name] = string(f.Value)
		}
		printed := regexp.MustCompile(`(?m)^ *(\w+) (\w+) += (\S*) +\{`).FindAllStringSubmatch(vm.Output(), -1)
		if len(printed) < 500 {
			t.Fatalf("the JVM printed %d flags", len(printed))
		}
		for _, m := range printed {
			have, found := got[m[2]]
			if m[1] == "double" {
				number, _ := strconv.ParseFloat(have, 64)
				have = fmt.Sprintf("%f", number)
			}
			if have = strings.Trim(strings.TrimPrefix(have, "null"), `"`); !found || have != m[3] {
				t.Errorf("%s is %q, and the JVM says %q", m[2], have, m[3])
			}
		}
	})

	t.Run("doctor", func(t *testing.T) {
		if r := jvmtest.Run(t, "doctor", vm.Target()); !strings.Contains(r.Stdout, "32-bit") || !strings.Contains(r.Stdout, "Will not work: layout,") {
			t.Errorf("want to hear of 32 bits, and that compressed-refs works, from %v", r)
		}
	})

	file := filepath.Join(t.TempDir(), "out.html")
	for _, command := range []string{
		"layout Pointers", "inspect Pointers.HOLDER", "histo", "histo --live", "instances Pointers", "retained", "path Pointers.HOLDER", "footprint Pointers.HOLDER",
		"duplicates", "diff " + vm.Target(), "estimate", "report -o " + file, "stack", "profile -o " + file, "trace gc", "probes", "snapshot -o " + file,
		"dump -o " + file, "info", "props", "counters", "classes", "loaders", "vmstructs", "whatis 0x1000",
	} {
		r := jvmtest.Run(t, append(strings.Fields(command), vm.Target())...)
		// A stop would add a line with the pause.
		if r.Exit != 1 || r.Stdout != "" || strings.Count(r.Stderr, "\n") != 1 || !strings.Contains(r.Stderr, "32-bit JVM") {
			t.Errorf("want a refusal in one line from %v", r)
		}
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("a refused command has left a file")
	}
}

type flag32 struct {
	Name  string
	Value json.RawMessage
}
