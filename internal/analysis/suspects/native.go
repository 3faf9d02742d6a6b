package suspects

import (
	"context"
	"errors"

	"github.com/jsa-tools/jsa/internal/analysis/offheap"
	"github.com/jsa-tools/jsa/internal/sys/capture"
)

const (
	leastNative, leastNativeGrowth = 64 << 20, 16 << 20
	// nativePerThread is enough for a Deflater, or for a worker's direct buffers.
	nativePerThread = 512 << 10
	// A healthy pool of Netty has so many chunks for each arena.
	chunksPerArena = 2
)

// native returns a pile for each holder of memory outside the heap.
func (s *scene) native(ctx context.Context) (piles []*pile, _ error) {
	owners, err := offheap.FromJava(ctx, s.Holding)
	if errors.Is(err, capture.ErrNoRoom) {
		s.Incomplete("what is held outside the heap is left out: " + err.Error())
		return nil, nil
	}
	for _, owner := range owners {
		for _, h := range owner.Holders {
			held := s.ObjectOf(h.Held)
			p := &pile{id: "native " + h.Field + h.Root + " " + h.Class, named: h.Held, Suspect: Suspect{
				Kind: Native, Class: h.Class, Count: h.Count, Retained: h.Bytes, Field: h.Field, Root: h.Root, Owners: h.Places, NettyPool: h.Pooled, Example: held.Address,
			}}
			p.many = h.Bytes >= leastNative && (h.Count >= manyElements || h.Pooled)
			// The adaptive allocator has no arenas, but chunks for each thread.
			arenas := s.threads
			if held.Has("directArenas") {
				arenas = int64(held.Ref("directArenas").Length)
			}
			switch {
			case h.Pooled && h.Count <= chunksPerArena*arenas, !h.Pooled && storage.MatchString(h.Field):
				p.Excuse = Storage
			case h.Count <= s.threads && int64(h.Bytes) <= h.Count*nativePerThread:
				p.Excuse = PerThread
			}
			piles = append(piles, p)
		}
	}
	return piles, err
}
