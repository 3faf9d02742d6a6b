package jvmtest

import (
	"strconv"
	"strings"
	"testing"
)

// The names are those of the collectors' management beans, which differ between the modes of one collector.
var beans = map[Collector]string{
	Serial:        "MarkSweepCompact",
	Parallel:      "PS Scavenge",
	CMS:           "ConcurrentMarkSweep",
	Epsilon:       "Epsilon Heap",
	G1:            "G1 Young Generation",
	Shenandoah:    "[Shenandoah]",
	GenShenandoah: "Shenandoah Young Gen",
	ZGC:           "[ZHeap]",
	GenZGC:        "ZGC Young Generation",
}

func TestFlagsSelectTheCollector(t *testing.T) {
	EachCollector(t, Matrix.With(Set{"23", "24"}), Collectors, func(t *testing.T, jdk JDK, gc Collector) {
		vm := jdk.Start(t, Fixture{Class: "Idle", Flags: jdk.Flags(gc)})
		if got := vm.Truth.Int(t, "release"); got != int64(jdk.Release) {
			t.Errorf("%s is release %d, want %d", jdk.Home, got, jdk.Release)
		}
		if got := vm.Send(t, "collector").Get(t, "collector"); !strings.Contains(got, beans[gc]) {
			t.Errorf("%q select %s, want %s", jdk.Flags(gc), got, beans[gc])
		}
	})
}

func TestGeneratedFixtureShowsInTheHistogram(t *testing.T) {
	const source = `// jdk: 7
public class Kept {
    static Kept[] all = {new Kept(), new Kept(), new Kept()};
    public static void main(String[] args) throws Exception {
        Fixture.say("größe = 大", all.length);
        Fixture.serve();
    }
}`
	Each(t, Legacy.With(Set{"8", "25", "debian-17"}), func(t *testing.T, jdk JDK) {
		vm := jdk.Start(t, Fixture{Class: "Kept", Source: source})
		got := strconv.FormatInt(vm.Histogram(t, "-all").ByName()["Kept"].Instances, 10)
		if want := vm.Truth.Get(t, "größe = 大"); got != want {
			t.Errorf("jcmd counts %s, the fixture %s", got, want)
		}
	})
}
