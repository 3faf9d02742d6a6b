package e2e

import (
	"encoding/binary"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// longestTrace returns the methods of the longest stack trace in an HPROF file, and how many frame records the file has.
func longestTrace(file []byte) (methods []string, frameRecords int) {
	const fileHeader, recordHeader, stringTag, frameTag, traceTag, traceHeader = 31, 9, 1, 4, 5, 12
	id := binary.BigEndian.Uint64
	texts, frames := map[uint64]string{}, map[uint64]string{}
	for rest := file[fileHeader:]; len(rest) > 0; {
		body := rest[recordHeader:][:binary.BigEndian.Uint32(rest[recordHeader-4:])]
		switch tag := rest[0]; {
		case tag == stringTag:
			texts[id(body)] = string(body[8:])
		case tag == frameTag:
			frames[id(body)] = texts[id(body[8:])]
		case tag == traceTag && (len(body)-traceHeader)/8 > len(methods):
			methods = nil
			for frame := range slices.Chunk(body[traceHeader:], 8) {
				methods = append(methods, frames[id(frame)])
			}
		}
		rest = rest[recordHeader+len(body):]
	}
	return methods, len(frames)
}

// A stack this deep is decoded after the release.
func TestDumpKeepsADeepStack(t *testing.T) {
	t.Parallel()
	const depth = 100_000
	jvmtest.EachCollector(t, jvmtest.Set{"8", "25", "27"}, []jvmtest.Collector{jvmtest.G1, jvmtest.GenZGC}, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Abyss", Flags: jdk.Flags(gc), Args: []string{strconv.Itoa(depth)}})
		name := filepath.Join(t.TempDir(), "deep.hprof")
		jvmtest.Text(t, "dump", vm.Target(), "-o", name)
		methods, records := longestTrace(readBytes(t, name))
		first, last := slices.Index(methods, "descend"), slices.Index(methods, "hold")
		if first < 1 || methods[0] != "park" || last-first != depth || methods[len(methods)-1] != "run" || records > 1000 {
			t.Errorf("%d frames in %d records, with descend at %d and hold at %d", len(methods), records, first, last)
		}
	})
}
