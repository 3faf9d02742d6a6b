package top

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/cputime"
	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
)

func TestAHeapIsFullOnlyIfACollectionMadeNoRoom(t *testing.T) {
	type look struct {
		old         float64
		young, full int64
		pausing     bool
	}
	for name, c := range map[string]struct {
		collector hotspot.Collector
		looks     []look
		want      bool
	}{
		"garbage that waits for a full collection": {hotspot.Parallel, []look{{95, 1, 3, false}, {97, 9, 3, false}}, false},
		"a full collection that is not over":       {hotspot.Serial, []look{{99, 1, 3, false}, {99, 1, 4, true}}, false},
		"one that made room":                       {hotspot.Serial, []look{{99, 1, 3, false}, {20, 1, 4, false}, {95, 5, 4, false}}, false},
		"one that made none":                       {hotspot.Serial, []look{{99, 1, 3, false}, {98, 1, 4, false}}, true},
		"one after another":                        {hotspot.Parallel, []look{{99, 1, 3, true}, {99, 1, 5, true}}, true},
		"room at last":                             {hotspot.Serial, []look{{99, 1, 3, false}, {99, 1, 4, false}, {50, 1, 5, false}}, false},
		"a concurrent cycle that is not over":      {hotspot.ZGC, []look{{95, 7, 0, false}, {99, 8, 0, false}}, false},
		"a whole concurrent cycle":                 {hotspot.ZGC, []look{{95, 7, 0, false}, {99, 9, 0, false}}, true},
		"no count, for 4 s":                        {hotspot.Shenandoah, []look{{old: 95}, {old: 95}}, false},
		"no count, for 8 s":                        {hotspot.Shenandoah, []look{{old: 95}, {old: 95}, {old: 95}}, true},
		"no collector":                             {hotspot.Epsilon, []look{{95, 0, 0, false}}, true},
	} {
		var f fullness
		for i, l := range c.looks {
			a := gc.Activity{Collections: uint64(l.young + l.full), Pausing: l.pausing, Pauses: []gc.Pauses{{Kind: gc.Young, Count: l.young}, {Kind: gc.Full, Count: l.full}}}
			f.note(l.old, oldCollections(c.collector, a, time.Unix(int64(4*i), 0)))
		}
		if f.full != c.want {
			t.Errorf("%s: full is %t", name, f.full)
		}
	}
	spaces := []hotspot.Usage{{Name: "eden", Used: 90, Max: 90}, {Name: "old", Used: 1, Max: 10}}
	if h := heapOf(spaces, 100); h.Used != 91 || h.OldPercent != 10 {
		t.Errorf("a full eden gives %+v", h)
	}
}

func TestAlerts(t *testing.T) {
	for name, c := range map[string]struct {
		all, collecting, paused, ended float64
		halts                          []Alert
		quota                          Quota
		want                           []Alert
	}{
		"a busy application":        {all: 400, collecting: 60, paused: 5},
		"tidying up while idle":     {all: 3, collecting: 3},
		"a concurrent collector":    {all: 100, collecting: 90, want: []Alert{CollectorBusy}},
		"pauses that wait for swap": {all: 5, collecting: 4, paused: 90, want: []Alert{CollectorBusy}},
		"suspended within a pause":  {paused: 100, halts: []Alert{Suspended}, want: []Alert{Suspended}},
		"a thread for each task":    {all: 26, ended: 17, want: []Alert{ThreadsEnded}},
		"a pool that shrinks":       {all: 400, ended: 30},
		"a timer in an idle JVM":    {all: 2, ended: 2},
		"a quota that suffices":     {all: 40, quota: Quota{0.5, 1}},
		"a small quota":             {all: 10, collecting: 9, quota: Quota{0.1, 100}, want: []Alert{CollectorBusy, Throttled}},
	} {
		r := Reading{CPUPercent: c.all, EndedCPU: c.ended, CPUByKind: map[cputime.Kind]float64{cputime.GC: c.collecting}, GC: Collector{PausedPercent: c.paused}, Quota: c.quota}
		if got := r.alerts(false, c.halts); !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestPools(t *testing.T) {
	var got []string
	for _, row := range Arranged([]Thread{
		{Name: "exec-1", NativeID: 1, Kind: cputime.Java, CPUPercent: 2, AllocRate: 1},
		{Name: "exec-12", NativeID: 2, Kind: cputime.Java, CPUPercent: 3, AllocRate: 2},
		{Name: "C1 CompilerThread0", NativeID: 3, Kind: cputime.Compiler, CPUPercent: 4},
		{Name: "C2 CompilerThread0", NativeID: 4, Kind: cputime.Compiler},
	}, ByCPU, true) {
		got = append(got, fmt.Sprintf("%s %d %d %v %d", row.Name, row.Members, row.NativeID, row.CPUPercent, row.AllocRate))
	}
	if want := []string{"exec-* 2 2 5 3", "C1 CompilerThread0 0 3 4 0", "C2 CompilerThread0 0 4 0 0"}; !slices.Equal(got, want) {
		t.Errorf("%q, want %q", got, want)
	}
}
