package corefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/target"
)

// frozenSnapshot builds a file of format version 1 from docs/snapshot-format.md alone, and stamps
// it with a version. Users keep such files, so NEVER change it: a new format gets a new function.
func frozenSnapshot(version uint32) []byte {
	pack := func(values ...any) (out []byte) {
		for _, v := range values {
			if text, ok := v.(string); ok {
				v = []byte(text)
			}
			out, _ = binary.Append(out, binary.LittleEndian, v)
		}
		return out
	}
	pad := func(b []byte) []byte { return append(b, make([]byte, -len(b)&3)...) }
	note := func(name string, kind uint32, body []byte) []byte {
		return pack(uint32(len(name)+1), uint32(len(body)), kind, pad([]byte(name+"\x00")), pad(body))
	}
	// A zstd frame with a 1 KB window and one last block, stored raw.
	own := func(json string) []byte {
		return pack(version, "\x28\xb5\x2f\xfd\x00\x00", pack(uint32(len(json)<<3 | 1))[:3], json)
	}
	var registers [28]uint64
	registers[16], registers[19] = 0x20004, 0x10008 // rip, rsp
	notes := pack(
		note("CORE", 3, pack([24]byte{}, int32(4242), [28]byte{}, "java App", [72]byte{})),
		note("CORE", 1, pack([32]byte{}, int32(4243), [76]byte{}, registers)),
		note("CORE", 0x46494c45, pack([]uint64{1, 4096, 0x20000, 0x22000, 1}, "/jdk/libjvm.so (deleted)\x00")),
		note("JSA", 0x4a534101, own(`{"host":"web-1","time":"2026-01-02T03:04:05Z","mappings":[
			{"start":65536,"end":77824,"offset":0,"access":"rw-p"},
			{"start":131072,"end":139264,"offset":4096,"access":"r-xp","path":"/jdk/libjvm.so","deleted":true}]}`)),
		note("JSA", 0x4a534102, own(`{"131072":[{"n":"JVM_Halt","a":131076,"s":4,"f":true}]}`)),
		note("JSA", 0x4a5341ff, []byte("a note of a later release")),
	)
	const notesAt = 64 + 3*56
	dataAt := uint64(notesAt + len(notes))
	return pack(
		"\x7fELF\x02\x01\x01", [9]byte{}, []uint16{4, 62}, uint32(1), []uint64{0, 64, 0}, uint32(0), []uint16{64, 56, 3, 0, 0, 0},
		[]uint32{4, 0}, []uint64{notesAt, 0, 0, uint64(len(notes)), 0, 4},
		[]uint32{1, 0x00100006}, []uint64{dataAt + 8, 0x10000, 0, 4, 0x2000, 1},
		[]uint32{1, 5}, []uint64{dataAt, 0x20000, 0, 8, 0x1000, 1},
		notes, "codecode", "heap",
	)
}

func parse(t testing.TB, data []byte) *Image {
	t.Helper()
	im, err := Parse(data, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return im
}

func checkFrozen(t *testing.T, im *Image) {
	t.Helper()
	if im.Machine != target.AMD64 || im.PID != 4242 || im.Command != "java App" || im.CutOff != 0 ||
		im.Origin.Host != "web-1" || !im.Origin.Time.Equal(time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)) {
		t.Errorf("%+v from %+v", im, im.Origin)
	}
	if len(im.Tasks) != 1 || im.Tasks[0].ID != 4243 || im.Tasks[0].Registers.PC != 0x20004 || im.Tasks[0].Registers.SP != 0x10008 {
		t.Errorf("threads: %+v", im.Tasks)
	}
	maps := []target.Mapping{
		{Range: target.Range{Start: 0x10000, End: 0x13000}, Readable: true, Writable: true},
		{Range: target.Range{Start: 0x20000, End: 0x22000}, Readable: true, Executable: true, Offset: 4096, Path: "/jdk/libjvm.so", Deleted: true},
	}
	symbols := []target.Symbol{{Name: "JVM_Halt", Address: 0x20004, Size: 4, IsFunction: true}}
	if diff := cmp.Diff(maps, im.Maps) + cmp.Diff(symbols, im.Symbols(maps[1])); diff != "" {
		t.Error(diff)
	}
	for a, want := range map[target.Address]string{0x10000: "heap\x00\x00", 0x11ffe: "\x00\x00", 0x20002: "decode"} {
		got := bytes.Repeat([]byte{'?'}, len(want))
		if err := im.Read(got, a); err != nil || string(got) != want {
			t.Errorf("at %v: %q, %v; want %q", a, got, err, want)
		}
	}
	for _, a := range []target.Address{0xffff, 0x11fff, 0x12000, 0x20007, 0x21000, 0x30000} {
		if err := im.Read(make([]byte, 2), a); !errors.Is(err, target.ErrUnreadable) {
			t.Errorf("%v is missing, and reading it gave %v", a, err)
		}
	}
}

func TestFormatVersion1Opens(t *testing.T) { checkFrozen(t, parse(t, frozenSnapshot(1))) }

func TestLaterFormatIsNamed(t *testing.T) {
	if _, err := Parse(frozenSnapshot(FormatVersion+1), Options{}); err == nil || !strings.Contains(err.Error(), "use a later jsa") {
		t.Errorf("got %v", err)
	}
}

func written(t testing.TB, im *Image) []byte {
	t.Helper()
	var file bytes.Buffer
	if n, err := im.WriteTo(&file); err != nil || n != int64(file.Len()) {
		t.Fatalf("wrote %d of %d bytes: %v", n, file.Len(), err)
	}
	return file.Bytes()
}

func rewritten(t *testing.T, im *Image) *Image {
	t.Helper()
	return parse(t, written(t, im))
}

func TestWritingKeepsEverything(t *testing.T) {
	checkFrozen(t, rewritten(t, parse(t, frozenSnapshot(1))))
}

func TestWritingKeepsVectorRegisters(t *testing.T) {
	im, want := parse(t, frozenSnapshot(1)), []uint64{1 << 63, 0x7_0000_1238}
	im.Tasks[0].Registers.Vectors = want
	if got := rewritten(t, im).Tasks[0].Registers.Vectors; !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestMoreSegmentsThanTheHeaderCanCount(t *testing.T) {
	im := parse(t, frozenSnapshot(1))
	var last target.Address
	for i := range target.Address(manySegments) {
		last = 0x100000 + 2*i
		im.Segments = append(im.Segments, Segment{Range: target.Range{Start: last, End: last + 1}, Data: []byte{7}})
	}
	if got := rewritten(t, im).View(target.Range{Start: last, End: last + 1}); !bytes.Equal(got, []byte{7}) {
		t.Errorf("the last segment holds %v", got)
	}
}

// A snapshot of this image takes for zeros whatever is not its own.
func TestMissingMemoryCountsAsOwn(t *testing.T) {
	im := parse(t, frozenSnapshot(1))
	got, _ := im.OwnPages(im.Maps[0].Range)
	if diff := cmp.Diff([]target.Range{{Start: 0x10000, End: 0x10004}, {Start: 0x12000, End: 0x13000}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestNoCutGoesUnnoticed(t *testing.T) {
	whole := frozenSnapshot(1)
	for size := range len(whole) {
		if im, err := Parse(whole[:size:size], Options{}); err == nil && (im.CutOff == 0 || im.Read(make([]byte, 4), 0x10000) == nil) {
			t.Fatalf("cut to %d bytes, it lacks %d and its last bytes can be read", size, im.CutOff)
		}
	}
}
