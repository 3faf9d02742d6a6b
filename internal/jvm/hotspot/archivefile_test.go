package hotspot

import (
	"bytes"
	"hash/crc32"
	"testing"

	"github.com/jsa-tools/jsa/target"
)

type countedFile struct {
	*bytes.Reader
	read int
}

func (f *countedFile) ReadAt(p []byte, at int64) (int, error) {
	f.read += len(p)
	return f.Reader.ReadAt(p, at)
}

func TestForgedArchiveHeaderCostsFewReads(t *testing.T) {
	const size = 256 * archivePage
	zeros := make([]byte, size)
	regions := []archiveRegion{{archivePage, archivePage, crc32.ChecksumIEEE(zeros[:archivePage])}}
	for crc := range uint32(2 * maxRegionSums) {
		regions = append(regions, archiveRegion{2 * archivePage, size - 2*archivePage, crc})
	}
	file := &countedFile{Reader: bytes.NewReader(zeros)}
	proof := archiveProof(func() []archiveRegion { return regions })
	for range 3 {
		proof(file, target.Mapping{Range: target.Range{End: 4 * archivePage}, Offset: archivePage})
	}
	if file.read > maxRegionSums*size {
		t.Errorf("the file was read %d times over", file.read/size)
	}
}
