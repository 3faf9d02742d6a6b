package readout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/internal/jvm/heapdump"
	"github.com/jsa-tools/jsa/target"
)

// Dump is what is known of a heap dump beside its JDK.
type Dump struct {
	Time    time.Time   `json:"time,omitzero"`
	Objects int64       `json:"objects"`
	Bytes   target.Size `json:"bytes"`
	// Sizes says where the rest comes from.
	Sizes       heapdump.Certainty `json:"sizes"`
	AddressSize target.Size        `json:"address_size"`
	fieldmodel.Mode
	OutOfMemory *OutOfMemory `json:"out_of_memory,omitzero"`
}

// OutOfMemory is the thread for which the JVM wrote a dump.
type OutOfMemory struct {
	Thread string `json:"thread"`
	// Frames is the innermost few, as Class.method(File:line).
	Frames []string `json:"frames"`
}

// FindOutOfMemory returns nil unless a thread of the heap was throwing OutOfMemoryError.
func FindOutOfMemory(h *heap.Heap) *OutOfMemory {
	const shown = 8
	stacks := h.Stacks()
	i := slices.IndexFunc(stacks, heap.Stack.ThrowsOutOfMemory)
	if i < 0 {
		return nil
	}
	found := &OutOfMemory{}
	found.Thread, _ = h.At(stacks[i].Thread).ThreadName()
	for _, f := range stacks[i].Frames[1:min(len(stacks[i].Frames), 1+shown)] {
		place := cmp.Or(f.File, "Unknown Source")
		if f.Line > 0 {
			place += ":" + strconv.Itoa(f.Line)
		}
		found.Frames = append(found.Frames, fmt.Sprintf("%s.%s(%s)", f.Class.Name, f.Method, place))
	}
	return found
}

// TakeInfo describes any target. With outline, it is as for readOutline.
func TakeInfo(ctx context.Context, jvm *attach.Session, outline bool) (Info, error) {
	switch {
	case jvm.IsDump():
		return attach.HoldHeap(ctx, jvm, attach.WholeHeap, func(v *attach.HeapView) (Info, error) { return readDumpInfo(v, jvm) })
	case outline:
		return attach.Peek(jvm, func(v *attach.View) (Info, error) { return readOutline(v, jvm.Time()) })
	}
	account := jvm.Account()
	info, err := attach.Peek(jvm, func(v *attach.View) (Info, error) { return ReadInfo(v, jvm.Time()) })
	info.RSS, info.Limit = account.RSS, account.Group.Limit
	return info, err
}

func readDumpInfo(v *attach.HeapView, jvm *attach.Session) (Info, error) {
	// A redacted dump, or one that is cut short, may have none.
	property, _, _ := systemProperties(v.Heap)
	settings := jvm.Settings()
	info := Info{
		Product:   Product{JavaVersion: cmp.Or(property["java.version"], fmt.Sprint("about ", settings.Release)), Vendor: property["java.vm.vendor"], VMName: property["java.vm.name"]},
		VMVersion: property["java.vm.version"], Command: property["sun.java.command"],
		Dump: &Dump{
			Time: jvm.Time().UTC(), Sizes: jvm.Sizing(), AddressSize: settings.Format.AddressSize, Mode: fieldmodel.Current(settings),
			OutOfMemory: FindOutOfMemory(v.Heap),
		},
	}
	if info.Dump.AddressSize < 8 {
		info.Dump.CompressedOops, info.Dump.CompressedKlasses = false, false
	}
	census, err := v.Census(heap.CensusOptions{})
	for _, tally := range census.Classes {
		info.Dump.Objects, info.Dump.Bytes = info.Dump.Objects+tally.Instances, info.Dump.Bytes+tally.Bytes
	}
	return info, err
}
