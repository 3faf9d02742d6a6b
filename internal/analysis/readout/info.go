package readout

import (
	"cmp"
	"errors"
	"regexp"
	"time"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// Info is the result of `jsa info`.
type Info struct {
	Product
	VMVersion string            `json:"vm_version"`
	Collector hotspot.Collector `json:"collector"`
	Command   string            `json:"command"`
	Arguments []string          `json:"arguments"`
	Started   time.Time         `json:"started,omitzero"`
	UptimeMS  int64             `json:"uptime_ms,omitzero"`
	Heap      Space             `json:"heap,omitzero"`
	Spaces    []Space           `json:"spaces"`
	Metaspace Space             `json:"metaspace,omitzero"`
	CodeCache Space             `json:"code_cache,omitzero"`
	GC        *Collections      `json:"gc,omitzero"`
	// RSS is as the kernel counts it, and Limit is that of the cgroup. Either is 0 where it is not known.
	RSS   target.Size `json:"rss_bytes,omitzero"`
	Limit target.Size `json:"limit_bytes,omitzero"`
	// Dump is set for a heap dump, which tells little else.
	Dump *Dump `json:"heap_dump,omitzero"`
}

// Product names a JDK.
type Product struct {
	JavaVersion string `json:"java_version"`
	Vendor      string `json:"vendor,omitzero"`
	VMName      string `json:"vm_name,omitzero"`
}

// Space is a hotspot.Usage with the keys of JSON.
type Space struct {
	Name      string      `json:"name"`
	Used      target.Size `json:"used"`
	Committed target.Size `json:"committed"`
	Max       target.Size `json:"max,omitzero"`
}

var versionInBuild = regexp.MustCompile(`JRE \(([0-9._]+)`)

// ReadProduct asks the performance counters, then the system properties, then libjvm's build string.
// The JVM may be running, or inside a collection.
func ReadProduct(v *attach.View) Product {
	counters, _ := pickCounters(v.VM, "")
	property := func(name string) string { return counters.Counters["java.property."+name].Text }
	if property("java.version") == "" {
		all, _, _ := systemProperties(v.Heap)
		property = func(name string) string { return all[name] }
	}
	built := v.VM.Version.Release
	if match := versionInBuild.FindStringSubmatch(v.VM.Version.Build); match != nil {
		built = match[1]
	}
	return Product{JavaVersion: cmp.Or(property("java.version"), built), Vendor: property("java.vm.vendor"), VMName: property("java.vm.name")}
}

const noClock = "the uptime is left out: the core does not tell when it was written"

// ReadInfo describes a JVM, which may be running, as of the moment now, which is zero if it is not known.
// What cannot be read is left out, with a warning.
func ReadInfo(v *attach.View, now time.Time) (Info, error) {
	info, err := readOutline(v, now)
	if err != nil {
		return info, err
	}
	if now.IsZero() && !info.Started.IsZero() {
		v.Incomplete(noClock)
	}
	if _, err := v.VM.Counters(); errors.Is(err, target.ErrUnreadable) && info.Started.IsZero() {
		v.Incomplete(countersMissing)
	}
	if info.GC, err = readCollections(v.VM, now, info.UptimeMS); err != nil {
		v.Incomplete("the collections are left out: " + err.Error())
	}
	if info.CodeCache, err = codeCache(v.VM); err != nil {
		v.Warn("the code cache is left out: " + err.Error())
	}
	if info.Metaspace, err = metaspace(v.VM); err != nil {
		v.Incomplete(noMetaspace + err.Error())
	}
	return info, nil
}

// readOutline is ReadInfo for an answer about the heap. It reads no other space, and is whole without the uptime.
func readOutline(v *attach.View, now time.Time) (info Info, err error) {
	vm := v.VM
	info = Info{VMVersion: vm.Version.Release, Collector: vm.Collector}
	if info.Command, info.Arguments, err = vm.Arguments(); err != nil {
		return info, err
	}
	if spaces, err := v.GC.Usage(); err != nil {
		v.Incomplete("the heap's sizes are left out: " + err.Error())
	} else {
		info.Heap = Space{Name: "heap", Max: target.Size(vm.UintFlag("MaxHeapSize"))}
		for _, s := range spaces {
			info.Spaces = append(info.Spaces, Space(s))
			info.Heap.Used += s.Used
			info.Heap.Committed += s.Committed
		}
	}
	if info.Product = ReadProduct(v); info.Vendor == "" {
		v.Warn("the vendor is left out: neither the performance counters nor the system properties could be read")
	}
	switch started, err := vm.StartTime(); {
	case err != nil:
		v.Warn("the uptime is left out: " + err.Error())
	case now.IsZero():
		info.Started = started.UTC()
		v.Warn(noClock)
	default:
		info.Started, info.UptimeMS = started.UTC(), max(0, now.Sub(started).Milliseconds())
	}
	return info, nil
}

func codeCache(vm *hotspot.VM) (Space, error) {
	code, err := vm.CodeCache()
	if err != nil {
		return Space{}, err
	}
	usage, err := code.Usage()
	if err != nil {
		return Space{}, err
	}
	return Space(usage), nil
}

const noMetaspace = "the metaspace is left out: "

func metaspace(vm *hotspot.VM) (Space, error) {
	if vm.Version.Feature < 8 {
		return Space{}, nil
	}
	m, err := vm.Metaspace()
	if err != nil {
		return Space{}, err
	}
	mappings, err := vm.Target.Mappings()
	if err != nil {
		return Space{}, err
	}
	space := Space{Name: "metaspace", Used: m.Used, Committed: m.Committed(mappings)}
	if limit, _ := vm.Flag("MaxMetaspaceSize"); limit.Origin != hotspot.OriginDefault {
		space.Max = target.Size(vm.UintFlag(limit.Name))
	}
	return space, nil
}
