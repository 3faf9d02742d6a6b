// Package offheap tells who owns a JVM's native memory: direct buffers, zlib's streams, foreign segments and JNI handles,
// each with what holds it in Java, and then the JVM itself.
package offheap

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/target"
)

// Kind is a sort of owner.
type Kind string

// The kinds, in the order in which they claim memory.
const (
	DirectBuffers Kind = "direct_buffers"
	Zlib          Kind = "zlib"
	FFM           Kind = "ffm"
	JNI           Kind = "jni"
	JVM           Kind = "jvm"
	Unknown       Kind = "unknown"
)

// Owner is all the memory of one Kind.
type Owner struct {
	Kind Kind `json:"kind"`
	// Bytes is what has been allocated, and Resident the part of it that is in the RSS, if that is known.
	Bytes    target.Size  `json:"bytes"`
	Resident *target.Size `json:"resident_bytes,omitempty"`
	// Count is the buffers, streams, segments or handles, and for the other kinds the chunks.
	Count int64 `json:"count"`
	// Waiting is the part of Bytes that only a cleaner or a finalizer keeps. It has no holder.
	Waiting      target.Size `json:"waiting_bytes"`
	WaitingCount int64       `json:"waiting_count"`
	// FromJava is set if the sizes are those that the Java objects imply, and not the allocator's.
	FromJava bool `json:"from_java,omitempty"`
	// Holders has the biggest first.
	Holders []Holder `json:"holders"`
	LeftOut int      `json:"left_out"`
	// Packages divides JNI, and Libraries has the part of Unknown that the data of a library leads to. The biggest comes first.
	Packages  []Share `json:"packages,omitempty"`
	Libraries []Share `json:"libraries,omitempty"`
	// Sizes is the chunks of Unknown that have the most bytes together.
	Sizes []ChunkSize `json:"chunk_sizes,omitempty"`
}

// Holder is what one field holds, in all the objects that have it. Only Name has values from the heap.
type Holder struct {
	// Name leads to what the field holds, in the object where that has the most bytes.
	holders.Name
	// Field is as in "com.acme.Shop.buffers". Without one, Root says what holds the memory.
	Field string `json:"field,omitempty"`
	Root  string `json:"root,omitempty"`
	// Class is that of the buffers, streams or handles, and Count their number.
	Class string      `json:"class"`
	Count int64       `json:"count"`
	Bytes target.Size `json:"bytes"`
	// Places counts the objects that the field holds.
	Places int64 `json:"places"`
	// Pooled is set for the chunks of one of Netty's allocators, which Name then leads to.
	Pooled bool `json:"netty_pool,omitempty"`
	// Held is what Name leads to, in the index that the holder was found in.
	Held heap.Vertex `json:"-"`
}

// Share is the part of an owner that has one name.
type Share struct {
	Name  string      `json:"name"`
	Bytes target.Size `json:"bytes"`
	Count int64       `json:"count"`
}

// ChunkSize is the chunks of one size, which includes malloc's header.
type ChunkSize struct {
	Size  target.Size `json:"size_bytes"`
	Count int64       `json:"count"`
	Bytes target.Size `json:"bytes"`
}
