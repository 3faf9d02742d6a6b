package e2e

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type loadersResult struct {
	Loaders []struct {
		ID, Class, Address string
		Metaspace          int64 `json:"metaspace_bytes"`
	}
}

// loaderStat is a row of VM.classloader_stats: that of a loader's data, or of the hidden classes of the loader above.
var loaderStat = regexp.MustCompile(`(?m)^(?:0x\w+ +0x\w+ +0x0*(\w+))? +\d+ +\d+ +(\d+) +\S`)

func usedMetaspace(t *testing.T, vm *jvmtest.JVM) map[string]int64 {
	used, id := map[string]int64{}, ""
	for _, m := range loaderStat.FindAllStringSubmatch(vm.Jcmd(t, "VM.classloader_stats"), -1) {
		if m[1] != "" {
			id = "0x" + m[1]
		}
		n, _ := strconv.ParseInt(m[2], 10, 64)
		used[id] += n
	}
	return used
}

func TestLoadersMetaspace(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Matrix.With(jvmtest.Smoke), func(t *testing.T, jdk jvmtest.JDK) {
		// A compiler would add to the metaspace at any time.
		flags := jdk.Flags(jvmtest.Serial, "-Xint")
		if jdk.Release == 10 || jdk.Release == 21 {
			flags = append(flags, "-XX:-UseCompressedClassPointers")
		}
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Loaded", Flags: flags, Args: []string{"20"}})
		before := jvmtest.JSON[loadersResult](t, "loaders", vm.Target()).Loaders
		vm.Send(t, "collect")
		// The first command loads classes.
		usedMetaspace(t, vm)
		want, got := usedMetaspace(t, vm), jvmtest.JSON[loadersResult](t, "loaders", vm.Target()).Loaders
		// JDK 20 and some updates of 17 print words.
		unit := int64(1)
		if (jdk.Release == 17 || jdk.Release == 20) && 8*want[got[0].ID] == got[0].Metaspace {
			unit = 8
		}
		now := map[string]string{}
		for _, l := range got {
			if now[l.ID] = l.Address; l.Metaspace != unit*want[l.ID] || l.Metaspace == 0 {
				t.Errorf("%+v, and the JVM says %d", l, unit*want[l.ID])
			}
		}
		plugin := before[len(before)-1]
		if plugin.Class != "Loaded$Definer" || now[plugin.ID] == plugin.Address {
			t.Fatalf("want a Definer that has moved, got %+v, now at %s", plugin, now[plugin.ID])
		}
		if l := layoutOf(t, vm, "--loader", plugin.ID, "Loaded$Plugin"); l.LoaderAddress != now[plugin.ID] {
			t.Errorf("--loader %s picks %+v, want the loader at %s", plugin.ID, l, now[plugin.ID])
		}
		jvmtest.Text(t, "inspect", "("+plugin.ID+") Loaded$Plugin.number", vm.Target())
		offered := regexp.MustCompile(`Loaded\$Definer@\w+ \(id \w+\)`).FindString(jvmtest.Fails(t, codeUsage, "inspect", "Loaded$Plugin.number", vm.Target()))
		jvmtest.Text(t, "inspect", "--loader", offered, "Loaded$Plugin.number", vm.Target())
		if text := jvmtest.Text(t, "loaders", vm.Target()); strings.Count(text, "Loaded$Definer") != 1 || !regexp.MustCompile(`(?m)^ +40 .* 20 loaders `).MatchString(text) {
			t.Errorf("want one row for the 40 classes of 20 Definers in\n%s", text)
		}
	})
}

func TestLoadersOfAJVMWithNoMetaspace(t *testing.T) {
	t.Parallel()
	vm := jvmtest.Need(t, "7").Start(t, jvmtest.Fixture{Class: "Idle"})
	if text := jvmtest.Text(t, "loaders", vm.Target()); !strings.Contains(text, "bootstrap") || strings.Contains(text, " 0x0 ") {
		t.Errorf("want loaders with no ids in\n%s", text)
	}
}
