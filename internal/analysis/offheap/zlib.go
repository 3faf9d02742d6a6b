package offheap

import (
	"encoding/binary"

	"github.com/jsa-tools/jsa/internal/jvm/malloc"
	"github.com/jsa-tools/jsa/target"
)

const (
	// streamState is the offset of the state in a z_stream, which is part of zlib's interface.
	streamState = 56
	// Every version of the state has its pointers to buffers within stateHead.
	stateHead = 128
)

// partsOfStream returns the chunks of a z_stream's state and buffers. Only an Inflater's window may be missing.
func partsOfStream(mem target.Memory, chunks *malloc.Heap, b block) (parts []malloc.Chunk) {
	var head [stateHead]byte
	if mem.Read(head[:8], b.address+streamState) != nil {
		return nil
	}
	// zlib-ng has the state and the buffers in one chunk.
	state := target.Address(binary.LittleEndian.Uint64(head[:]))
	own, found := chunks.Around(state)
	if !found || mem.Read(head[:], state) != nil {
		return nil
	}
	parts = append(parts, own)
	// The state's padding may hold stale pointers, but hardly one to a chunk of a buffer's size.
	const leastBuffer, mostBuffer = 32 << 10, 84 << 10
	for at := 0; at < stateHead; at += 8 {
		chunk, found := chunks.At(target.Address(binary.LittleEndian.Uint64(head[at:])))
		if found && chunks.Size(chunk) >= leastBuffer && chunks.Size(chunk) <= mostBuffer {
			parts = append(parts, chunk)
		}
	}
	return parts
}
