package render

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/memory"
	"github.com/jsa-tools/jsa/internal/analysis/offheap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/jvm/malloc"
	"github.com/jsa-tools/jsa/internal/jvm/regions"
)

// JudgedMemory writes the memory or its growth, and then the verdict.
func JudgedMemory(p *Page, j memory.Judged) {
	if j.Growth != nil {
		memoryGrowth(p, *j.Growth)
	} else {
		Memory(p, j.Result)
	}
	for _, f := range j.Verdict {
		p.Linef("")
		for _, sentence := range memorySentences(j, f) {
			p.Linef("%s", sentence)
		}
	}
}

// SummariseMemory gives each finding its Summary. That names fields, but no path, so it holds no value from the heap.
func SummariseMemory(j memory.Judged) {
	for i, f := range j.Verdict {
		j.Verdict[i].Summary = strings.Join(memorySentences(j, f), " ")
	}
}

// memorySentences says what stands out, and what is usually done about it.
func memorySentences(j memory.Judged, f memory.Finding) []string {
	heap := j.Part(regions.Heap)
	switch f.Subject {
	case memory.UnusedHeap:
		return []string{fmt.Sprintf("The heap has %s resident, but only %s in use.", Bytes(heap.Bytes()), Bytes(heap.Used)), shrinkHeap(j.Tuning, heap)}
	case memory.HeapOverLimit:
		const mb = 1 << 20
		rest := j.OutsideHeap()
		remedy := "Raise the limit."
		if fits := (j.Limit - j.Limit/10 - rest) / mb; fits > 0 {
			remedy = fmt.Sprintf("Raise the limit, or lower the maximum: -Xmx%dm would leave a tenth of it free.", fits)
		}
		return []string{fmt.Sprintf("The heap may grow to %s, which with the %s beside it does not fit the limit of %s.", Bytes(heap.Max), Bytes(rest), Bytes(j.Limit)), remedy}
	}
	name, remedy := partNames[regions.Kind(f.Subject)], partRemedy(j, regions.Kind(f.Subject))
	detail := ""
	if words, isOwner := ownerWords[offheap.Kind(f.Subject)]; isOwner {
		name = "malloc for " + words.name
		detail, remedy = ownerVerdict(j, j.Owner(offheap.Kind(f.Subject)))
	}
	name = cmp.Or(namesInSentences[f.Subject], name)
	if j.Growth != nil {
		return []string{fmt.Sprintf("%s more than before is in %s%s.", Bytes(f.Bytes), name, detail), remedy}
	}
	return []string{fmt.Sprintf("%s, %s of the RSS, is in %s%s.", Bytes(f.Bytes), wholePercent(f.Bytes, j.RSS), name, detail), remedy}
}

var namesInSentences = map[memory.Subject]string{
	memory.Subject(regions.Heap): "the Java heap", memory.Subject(regions.GC): "the collector's tables",
	memory.Subject(regions.MallocUsed): "malloc", memory.Subject(regions.MallocFree): "malloc that is free, but not given back",
	memory.Subject(regions.Other): "mappings that are neither the JVM's nor malloc's", memory.Subject(offheap.DirectBuffers): "direct buffers",
	memory.Subject(offheap.Zlib): "zlib streams", memory.Subject(offheap.FFM): "foreign segments", memory.Subject(offheap.Unknown): "malloc with no known owner",
}

func shrinkHeap(t memory.Tuning, heap *memory.Part) string {
	switch {
	case t.MinHeap > heap.Bytes()/2:
		return "It never shrinks below -Xms, which is " + Bytes(t.MinHeap) + ": lower that, and -Xmx, if the peaks allow."
	case t.Collector == hotspot.G1 && t.CanCollectWhenIdle:
		return "Lower -Xmx if the peaks allow, or let an idle JVM give memory back with -XX:G1PeriodicGCInterval=60000."
	}
	return "Lower -Xmx if the peaks allow."
}

func partRemedy(j memory.Judged, kind regions.Kind) string {
	switch kind {
	case regions.Heap:
		return "The heap's pages stay resident after a collection; jsa suspects tells whether objects pile up."
	case regions.GC:
		return "They grow with the heap, so a lower -Xmx bounds them."
	case regions.Metaspace:
		return "jsa loaders shows whose classes fill it, and jsa suspects finds loaders that leak; -XX:MaxMetaspaceSize bounds it."
	case regions.Code:
		return "That is usual while a JVM warms up; -XX:ReservedCodeCacheSize bounds it."
	case regions.Stacks:
		return "A stack keeps every page that it has touched: use fewer threads, or a lower -Xss. jsa stack --group shows what they do."
	case regions.MappedFiles, regions.Libraries, regions.CDS:
		return "The kernel can drop such pages when memory is short, so they rarely cause a kill, unless the files are in tmpfs."
	case regions.MallocFree:
		return trimRemedy(j)
	case regions.MallocUsed:
		if j.Allocator != malloc.Glibc {
			return "That includes what the allocator keeps free, which only its own statistics tell."
		}
		return "Direct buffers, zlib streams and JNI libraries are the usual owners."
	default:
		return "Native code has mapped them for itself: look at the JNI libraries and agents."
	}
}

func trimRemedy(j memory.Judged) string {
	free := j.Part(regions.MallocFree)
	switch {
	case free.Trimmable < free.Bytes()/4:
		return "It lies between chunks in use, so a trim gives back little; MALLOC_ARENA_MAX=2 or jemalloc may help."
	case j.Tuning.CanTrim:
		return "jcmd PID System.trim_native_heap would give back " + Bytes(free.Trimmable) + " now, and -XX:TrimNativeHeapInterval=60000 does so each minute."
	}
	return "A call of malloc_trim would give back " + Bytes(free.Trimmable) + ". This JDK has no option for it; MALLOC_ARENA_MAX=2 or jemalloc may help."
}

// ownerVerdict returns the end of the first sentence, and the remedy.
func ownerVerdict(j memory.Judged, o offheap.Owner) (detail, remedy string) {
	holder := mainHolder(j, o)
	if holder != nil {
		detail = ", mostly held by " + cmp.Or(fieldName(holder.Field), holder.Root)
	}
	if o.Waiting > o.Bytes/2 {
		detail, holder = ", and "+Bytes(o.Waiting)+" of the "+Bytes(o.Bytes)+" allocated only waits for a collection", nil
	}
	switch waits := o.Waiting > o.Bytes/2; {
	case o.Kind == offheap.DirectBuffers && waits && j.Tuning.IgnoresSystemGC:
		return detail, "Reuse the buffers, or set -XX:MaxDirectMemorySize and drop -XX:+DisableExplicitGC, which keeps that limit from forcing a collection."
	case o.Kind == offheap.DirectBuffers && waits:
		return detail, "Reuse the buffers, or set -XX:MaxDirectMemorySize, which forces a collection when it is reached."
	case o.Kind == offheap.DirectBuffers && holder != nil && holder.Pooled:
		return ", mostly in Netty's pool", "If it keeps growing, a peer does not read what is written to it, or a ByteBuf is not released (-Dio.netty.leakDetection.level=paranoid)."
	case o.Kind == offheap.DirectBuffers:
		return detail, "Keep fewer of them; -XX:MaxDirectMemorySize turns a kill into an OutOfMemoryError."
	case o.Kind == offheap.Zlib:
		return detail, "Call end() on each Inflater and Deflater, and close each zip or gzip stream, as soon as it is done."
	case o.Kind == offheap.FFM:
		return detail, "Close each Arena when its segments are done: an automatic one waits for a collection, and the global one frees nothing."
	case o.Kind == offheap.JNI:
		return detail, "Close the library's objects when they are done, and look at the sizes of its caches."
	case o.Kind == offheap.JVM:
		return "", "-XX:NativeMemoryTracking=summary divides it further, after a restart."
	}
	if len(o.Libraries) > 0 && o.Libraries[0].Bytes > o.Bytes/2 {
		detail = ", mostly reached from " + path.Base(o.Libraries[0].Name)
	} else if len(o.Sizes) > 0 && o.Sizes[0].Bytes > o.Bytes/2 {
		detail = ", mostly in chunks of " + Thousands(o.Sizes[0].Size) + " bytes"
	}
	return detail, "If it keeps growing, a native library, an agent or a caller of Unsafe.allocateMemory leaks."
}

// mainHolder returns the holder that has most of an owner, or of its growth, or nil.
func mainHolder(j memory.Judged, o offheap.Owner) *offheap.Holder {
	if j.Growth != nil {
		for _, c := range j.Growth.Owners {
			if c.Name == memory.Subject(o.Kind) {
				return c.Holder
			}
		}
	}
	if len(o.Holders) > 0 && o.Holders[0].Bytes > o.Bytes/2 {
		return &o.Holders[0]
	}
	return nil
}

func memoryGrowth(p *Page, g memory.Growth) {
	row := func(name string, c memory.Change) []string {
		return []string{name, Bytes(c.Earlier), Bytes(c.Later), signedBytes(c.Bytes)}
	}
	rows, total := [][]string{{"PART", "EARLIER", "LATER", "GROWTH"}}, "RSS"
	if !g.Resident {
		rows[0][0], total = "SIZE OF PART", "total"
	}
	for _, c := range g.Parts {
		rows = append(rows, row(partNames[regions.Kind(c.Name)], c))
	}
	rows = append(rows, row(total, g.Total))
	if len(g.Owners) > 0 {
		rows = append(rows, nil, []string{"ALLOCATED BY OWNER", "EARLIER", "LATER", "GROWTH"})
	}
	for _, c := range g.Owners {
		cells := row(ownerWords[offheap.Kind(c.Name)].name, c)
		if c.Holder != nil {
			cells = append(cells, "now "+nativeHolder(offheap.Kind(c.Name), *c.Holder))
		}
		rows = append(rows, cells)
	}
	p.Table([]Align{Left, Right, Right, Right, Left}, rows)
}
