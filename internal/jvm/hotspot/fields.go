package hotspot

import (
	"encoding/binary"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

type fieldEntries struct {
	Pool       vmstructs.Field  `vm:"InstanceKlass::_constants|instanceKlass::_constants" kind:"pointer"`
	PoolHeader target.Size      `vm:"ConstantPool|constantPoolOopDesc"`
	VMSymbols  vmstructs.Static `vm:"Symbol::_vm_symbols[0]|vmSymbols::_symbols[0]" kind:"pointer"`
	// JDK 21 and later have a stream of varints. Before that it is an array of u2, on JDK 7 a Java array.
	Stream      vmstructs.Field    `vm:"InstanceKlass::_fieldinfo_stream,optional" kind:"pointer"`
	Array       vmstructs.Field    `vm:"InstanceKlass::_fields|instanceKlass::_fields,optional" kind:"pointer"`
	JavaCount   vmstructs.Field    `vm:"InstanceKlass::_java_fields_count|instanceKlass::_java_fields_count,optional" kind:"integer"`
	TagBits     vmstructs.Constant `vm:"FIELDINFO_TAG_SIZE,optional"`
	ArrayLength vmstructs.Field    `vm:"Array<int>::_length,optional" kind:"integer"`
	ByteData    vmstructs.Field    `vm:"Array<u1>::_data,optional" kind:"integer"`
	ShortData   vmstructs.Field    `vm:"Array<u2>::_data,optional" kind:"integer"`
	Flags       fieldFlagEntries
}

const (
	// maxFields is above a class file's limit, with the injected fields added.
	maxFields = 1 << 17
	// maxFieldText bounds the names and types of a class's fields, which could all be one long symbol.
	maxFieldText = 16 << 20
)

// fieldRecord is a row of either kind of field table.
type fieldRecord struct {
	// name and signature index the constant pool, or, for an injected field, the JVM's own symbols.
	name, signature int
	offset          target.Size
	access          heap.Access
	injected        bool
	// A flat field has a layout, and may have the offset of a null marker.
	flat       bool
	layout     flatLayout
	nullMarker target.Size
}

// Fields implements heap.Members.
func (k *klass) Fields() ([]heap.Field, error) {
	k.vm.classes.Lock()
	defer k.vm.classes.Unlock()
	if k.fields != nil || k.IsArray() {
		return k.fields, nil
	}
	r := k.vm.Reader()
	return k.vm.fields(r, k.vm.klass(r), &k.Class, 0), r.Err()
}

// fields returns nil once r has failed. The caller holds the cache's lock.
func (vm *VM) fields(r *vmstructs.Reader, k *klassEntries, c *heap.Class, depth int) []heap.Field {
	known := klassOf(c)
	if known.fields == nil && known.ahead != nil {
		known.fields = slices.Clone(known.ahead.fields)
		for i := range known.fields {
			known.fields[i].DeclaredIn = c
		}
	}
	e := vm.fieldTable(r)
	if known.fields != nil || r.Err() != nil {
		return known.fields
	}
	members := c.Address.Add(k.Header)
	records := vm.fieldRecords(r, e, members)
	pool := r.Pointer(members, e.Pool).Add(e.PoolHeader)
	fields, text := make([]heap.Field, len(records)), 0
	for i, record := range records {
		symbols := pool
		if record.injected {
			symbols = e.VMSymbols.Address
		}
		fields[i] = heap.Field{
			Name:   k.Symbol.text(r, vm.symbols, r.Element(symbols, record.name)),
			Type:   heap.Descriptor(k.Symbol.text(r, vm.symbols, r.Element(symbols, record.signature))),
			Offset: record.offset, Access: record.access, Injected: record.injected, DeclaredIn: c,
		}
		if record.flat {
			fields[i].Flat = vm.flatField(r, k, c, i, record, depth)
		}
		if text += len(fields[i].Name) + len(fields[i].Type); text > maxFieldText {
			r.Corruptf("the fields of %s have implausibly long names", c.Name)
		}
		if f := fields[i]; !f.IsStatic() && f.Offset+vm.Format.FieldSize(f) > c.InstanceSize {
			r.Corruptf("the field %s of %s lies outside the object", f.Name, c.Name)
		}
	}
	if r.Err() == nil {
		known.fields = fields
	}
	return known.fields
}

func (vm *VM) fieldRecords(r *vmstructs.Reader, e *fieldEntries, members target.Address) []fieldRecord {
	if e.Stream.Exists() {
		array := r.Pointer(members, e.Stream)
		// A field is at most ten numbers, of up to five bytes each.
		const bytesPerField = 10 * 5
		size := r.Limit("bytes in a field table", r.Int(array, e.ArrayLength), bytesPerField*maxFields)
		records, err := decodeFieldStream(vm.varints(r.Bytes(e.ByteData.In(array), target.Size(size))), e.Flags.masks())
		r.Fail(err)
		return records
	}
	if !e.Array.Exists() {
		r.Fail(target.Errorf(target.ErrUnsupported, "this JVM does not export InstanceKlass::_fieldinfo_stream or InstanceKlass::_fields"))
	}
	array := r.Pointer(members, e.Array)
	length, data := e.ArrayLength.In(array), e.ShortData.In(array)
	if !e.ShortData.Exists() {
		length, data = array.Add(vm.Format.HeaderSize), array.Add(vm.Format.ArrayBase(heap.Short))
	}
	const shortsPerField = 7
	shorts := r.Limit("entries in a field table", r.IntAt(length, 4), shortsPerField*maxFields)
	return decodeFieldArray(r.Bytes(data, 2*target.Size(shorts)), int(r.Uint(members, e.JavaCount)), uint(e.TagBits.Value))
}

// decodeFieldArray reads the field table of JDK 7 to 20.
func decodeFieldArray(data []byte, javaCount int, tagBits uint) (records []fieldRecord) {
	const (
		accessAt, nameAt, signatureAt, offsetAt = 0, 2, 4, 8
		rowSize                                 = 12
		// Such a field has one more u2, which lies after all the rows.
		hasGenericSignature = 0x800
		// The other access bits are the JVM's own.
		classFileBits = 0x50DF
	)
	u2 := func(at int) int { return int(binary.LittleEndian.Uint16(data[at:])) }
	for row, end := 0, len(data); row+rowSize <= end; row += rowSize {
		if u2(row+accessAt)&hasGenericSignature != 0 {
			end -= 2
		}
		records = append(records, fieldRecord{
			name: u2(row + nameAt), signature: u2(row + signatureAt),
			offset:   target.Size(binary.LittleEndian.Uint32(data[row+offsetAt:]) >> tagBits),
			access:   heap.Access(u2(row+accessAt) & classFileBits),
			injected: len(records) >= javaCount,
		})
	}
	return records
}
