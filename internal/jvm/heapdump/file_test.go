package heapdump_test

import (
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/format/hprof"
)

func open(t testing.TB, data []byte) (*attach.Session, error) {
	return openWithin(t.Context(), t, data)
}

func openWithin(ctx context.Context, t testing.TB, data []byte) (*attach.Session, error) {
	name := filepath.Join(t.TempDir(), "any name")
	if err := os.WriteFile(name, data, 0o600); err != nil {
		t.Fatal(err)
	}
	jvm, err := attach.OpenFile(ctx, name, attach.Options{})
	if err == nil {
		t.Cleanup(func() { _ = jvm.Close() })
	}
	return jvm, err
}

// file is a dump that is written record by record, for what jsa's own writer never would.
type file struct {
	idSize          int
	tables, segment []byte
	strings         map[string]hprof.ID
	// top is the address of the next object or class.
	top    hprof.ID
	object hprof.ID
}

type field struct {
	name string
	is   heap.BasicType
}

// newFile has the classes of a JDK 8, and one object. mirrorFields is more fields for java.lang.Class.
func newFile(idSize int, mirrorFields ...field) *file {
	f := &file{idSize: idSize, strings: map[string]hprof.ID{}, top: 0x1000_0000}
	f.object = f.class("java/lang/Object", 0, nil, nil)
	f.allocate(8 * len(mirrorFields))
	f.class(heap.MirrorClass, f.object, nil, append(mirrorFields, field{"annotationData", heap.Reference}))
	f.allocate(8 * len(mirrorFields))
	f.instance(f.allocate(24), f.object, nil)
	return f
}

func (f *file) allocate(size int) hprof.ID {
	f.top += hprof.ID(size)
	return f.top - hprof.ID(size)
}

func (f *file) ids(ids ...hprof.ID) (p []byte) {
	for _, id := range ids {
		p = append(p, binary.BigEndian.AppendUint64(nil, uint64(id))[8-f.idSize:]...)
	}
	return p
}

func u4(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }

func record(tag hprof.Tag, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return slices.Concat([]byte{tag}, u4(0), u4(len(body)), body)
}

func (f *file) table(tag hprof.Tag, parts ...[]byte) {
	f.tables = append(f.tables, record(tag, parts...)...)
}

func (f *file) add(tag hprof.Tag, id hprof.ID, parts ...[]byte) hprof.ID {
	f.segment = append(append(append(f.segment, tag), f.ids(id)...), slices.Concat(parts...)...)
	return id
}

func (f *file) text(s string) hprof.ID {
	if f.strings[s] == 0 {
		f.strings[s] = hprof.ID(len(f.strings) + 1)
		f.table(hprof.TagString, f.ids(f.strings[s]), []byte(s))
	}
	return f.strings[s]
}

// class has the serial number 1, and statics that are zero.
func (f *file) class(name string, super hprof.ID, statics, fields []field) hprof.ID {
	id := f.allocate(256 + 8*len(statics))
	f.table(hprof.TagLoadClass, u4(1), f.ids(id), u4(0), f.ids(f.text(name)))
	list := func(fields []field, static bool) []byte {
		p := u4(len(fields))[2:]
		for _, one := range fields {
			if p = append(append(p, f.ids(f.text(one.name))...), hprof.Types[one.is].Code); static {
				p = append(p, make([]byte, (&hprof.File{IDSize: f.idSize}).SizeOf(one.is))...)
			}
		}
		return p
	}
	return f.add(hprof.TagClass, id, u4(0), f.ids(super, 0, 0, 0, 0, 0), u4(0), list(nil, false), list(statics, true), list(fields, false))
}

func (f *file) instance(at, class hprof.ID, values []byte) hprof.ID {
	return f.add(hprof.TagInstance, at, u4(0), f.ids(class), u4(len(values)), values)
}

func (f *file) bytesAt(at hprof.ID, length int) hprof.ID {
	return f.add(hprof.TagPrimitiveArray, at, u4(0), u4(length), []byte{hprof.Types[heap.Byte].Code}, make([]byte, length))
}

func (f *file) start(version string) []byte {
	return slices.Concat([]byte(hprof.Magic+version+"\x00"), u4(f.idSize), make([]byte, 8), f.tables)
}

func (f *file) data() []byte {
	return slices.Concat(f.start("1.0.2"), record(hprof.TagSegment, f.segment), record(hprof.TagEnd))
}
