package regions

import (
	"context"
	"slices"

	"github.com/jsa-tools/jsa/internal/jvm/malloc"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

func (m *Map) claimMalloc(ctx context.Context) error {
	chunks, err := malloc.Read(ctx, m.vm.Target, m.unclaimed)
	if err != nil {
		return err
	}
	if tracking, _ := m.vm.Flag("NativeMemoryTracking"); tracking.Value == "summary" || tracking.Value == "detail" {
		const trackingHeader = 16
		chunks.Prefix = trackingHeader
	}
	m.Malloc, m.Gaps = chunks, append(m.Gaps, chunks.Flaws...)
	m.claim(Area{Kind: Other, Ranges: slices.Clone(chunks.Unread)})
	m.claim(Area{Kind: MallocFree, Ranges: slices.Clone(chunks.Free)})
	m.claim(Area{Kind: MallocUsed, Ranges: slices.Clone(chunks.Ranges)})
	return nil
}

func (m *Map) claimCollector() error {
	e, err := vmstructs.Bind[struct {
		Heap vmstructs.Static `vm:"Universe::_collectedHeap" kind:"pointer"`
	}](m.vm.Tables)
	if err != nil {
		return err
	}
	r := m.vm.Reader()
	m.claim(Area{Kind: GC, Ranges: m.Malloc.CollectorTables(r.StaticPointer(e.Heap), m.vm.Tables.Library.Data, m.unclaimed)})
	return r.Err()
}

// claimAllocator gives an allocator whose chunks are not read all the anonymous memory that is left.
func (m *Map) claimAllocator() {
	if m.Malloc.Allocator != malloc.Glibc {
		m.claim(Area{Kind: MallocUsed, Ranges: m.Where(func(m target.Mapping) bool { return m.Writable && isAnonymous(m) })})
	}
}
