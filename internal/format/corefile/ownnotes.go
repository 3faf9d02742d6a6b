package corefile

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/jsa-tools/jsa/internal/format/mapped"
	"github.com/jsa-tools/jsa/target"
)

// FormatVersion is the snapshot format that this release writes. It reads every earlier one.
const FormatVersion = 1

// A snapshot's own notes. Each is a 32-bit format version and zstd-compressed JSON. The types
// that are encoded stand in this file, apart from the rest of jsa, so that no change elsewhere alters the format.
const (
	ownNotes    = "JSA"
	noteOrigin  = 0x4a534101
	noteSymbols = 0x4a534102
	// noteChecksums alone is not JSON: see checksumsHead.
	noteChecksums = 0x4a534103
	noteVectors   = 0x4a534104
	noteResidency = 0x4a534105

	maxNoteSize = 256 << 20
)

// Origin says where and how a snapshot was taken.
type Origin struct {
	// Either is zero if the snapshot was made from a core that does not tell it.
	Host string    `json:"host"`
	Time time.Time `json:"time,omitzero"`
}

type originNote struct {
	Origin
	Mappings []storedMapping `json:"mappings"`
}

type storedMapping struct {
	Start  uint64 `json:"start"`
	End    uint64 `json:"end"`
	Offset uint64 `json:"offset"`
	// Access is as in /proc/PID/maps: "rw-p".
	Access  string `json:"access"`
	Path    string `json:"path,omitempty"`
	Deleted bool   `json:"deleted,omitempty"`
}

type storedSymbol struct {
	Name     string `json:"n"`
	Address  uint64 `json:"a"`
	Size     uint64 `json:"s"`
	Function bool   `json:"f,omitempty"`
}

type symbolsNote map[uint64][]storedSymbol

// vectorsNote has the words in vector registers, by the id of their thread.
type vectorsNote map[int][]uint64

// residencyNote gives each range as its distance from the end of the one before, and its size.
type residencyNote struct {
	RSS     target.Size      `json:"rss"`
	Swapped target.Size      `json:"swapped,omitzero"`
	HugeTLB target.Size      `json:"hugetlb,omitzero"`
	Group   storedGroup      `json:"cgroup,omitzero"`
	Runs    [][2]target.Size `json:"runs,omitzero"`
	// Blurred adds the resident bytes.
	Blurred [][3]target.Size `json:"blurred,omitzero"`
}

type storedGroup struct {
	Limit     target.Size `json:"limit"`
	Used      target.Size `json:"used"`
	Anonymous target.Size `json:"anonymous"`
	Cache     target.Size `json:"cache"`
	Shared    target.Size `json:"shared"`
}

func encodeNote[T originNote | symbolsNote | vectorsNote | residencyNote](note T) ([]byte, error) {
	text, err := json.Marshal(note)
	if err != nil {
		return nil, err
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(text, binary.LittleEndian.AppendUint32(nil, FormatVersion)), nil
}

func decodeNote[T originNote | symbolsNote | vectorsNote | residencyNote](body []byte) (note T, err error) {
	var version uint32
	n, err := binary.Decode(body, binary.LittleEndian, &version)
	if err == nil && version > FormatVersion {
		return note, fmt.Errorf("this snapshot has format version %d, and this jsa reads up to %d: use a later jsa", version, FormatVersion)
	}
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxNoteSize), zstd.WithDecoderConcurrency(1))
	defer decoder.Close()
	text, err := decoder.DecodeAll(body[n:], nil)
	if err == nil {
		err = json.Unmarshal(text, &note)
	}
	if err != nil {
		return note, fmt.Errorf("%w: a note of the snapshot is damaged or cut short", mapped.ErrForeign)
	}
	return note, nil
}

func (im *Image) readOwnNote(kind uint32, body []byte) error {
	switch kind {
	case noteOrigin:
		note, err := decodeNote[originNote](body)
		if err != nil {
			return err
		}
		im.Origin, im.Maps = &note.Origin, nil
		for _, m := range note.Mappings {
			if len(m.Access) != len("rwxs") || m.Start >= m.End || len(im.Maps) > 0 && target.Address(m.Start) < im.Maps[len(im.Maps)-1].End {
				return fmt.Errorf("%w: the snapshot's list of mappings is damaged", mapped.ErrForeign)
			}
			im.Maps = append(im.Maps, target.Mapping{
				Range: target.Range{Start: target.Address(m.Start), End: target.Address(m.End)}, Offset: target.Size(m.Offset), Path: m.Path, Deleted: m.Deleted,
				Readable: m.Access[0] == 'r', Writable: m.Access[1] == 'w', Executable: m.Access[2] == 'x', Shared: m.Access[3] == 's',
			})
		}
	case noteResidency:
		im.Residency = decodeResidency(body)
	case noteVectors:
		note, err := decodeNote[vectorsNote](body)
		for _, thread := range im.Tasks {
			if thread.Registers != nil {
				thread.Registers.Vectors = note[thread.ID]
			}
		}
		return err
	case noteSymbols:
		// Few commands need them, and those say so if they are missing.
		im.SymbolTables = sync.OnceValue(func() map[target.Address][]target.Symbol {
			note, _ := decodeNote[symbolsNote](body)
			tables := map[target.Address][]target.Symbol{}
			for first, stored := range note {
				symbols := make([]target.Symbol, len(stored))
				for i, s := range stored {
					symbols[i] = target.Symbol{Name: s.Name, Address: target.Address(s.Address), Size: target.Size(s.Size), IsFunction: s.Function}
				}
				tables[target.Address(first)] = symbols
			}
			return tables
		})
	}
	return nil
}

func (im *Image) encodeOrigin() ([]byte, error) {
	note := originNote{Origin: *im.Origin}
	for _, m := range im.Maps {
		access := []byte("---p")
		for i, set := range []bool{m.Readable, m.Writable, m.Executable, m.Shared} {
			if set {
				access[i] = "rwxs"[i]
			}
		}
		note.Mappings = append(note.Mappings, storedMapping{uint64(m.Start), uint64(m.End), uint64(m.Offset), string(access), m.Path, m.Deleted})
	}
	return encodeNote(note)
}

func (im *Image) encodeSymbols() ([]byte, error) {
	note := symbolsNote{}
	for first, symbols := range im.SymbolTables() {
		for _, s := range symbols {
			note[uint64(first)] = append(note[uint64(first)], storedSymbol{s.Name, uint64(s.Address), uint64(s.Size), s.IsFunction})
		}
	}
	return encodeNote(note)
}
