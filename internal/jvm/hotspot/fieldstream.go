package hotspot

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// fieldFlagEntries numbers the bits of a field's flags in the stream. JDK 28 added three, and moved the others.
type fieldFlagEntries struct {
	Initialized vmstructs.Constant `vm:"FieldInfo::FieldFlags::_ff_initialized,optional"`
	Injected    vmstructs.Constant `vm:"FieldInfo::FieldFlags::_ff_injected,optional"`
	Generic     vmstructs.Constant `vm:"FieldInfo::FieldFlags::_ff_generic,optional"`
	Stable      vmstructs.Constant `vm:"FieldInfo::FieldFlags::_ff_stable,optional"`
	Contended   vmstructs.Constant `vm:"FieldInfo::FieldFlags::_ff_contended,optional"`
	NullFree    vmstructs.Constant `vm:"FieldInfo::FieldFlags::_ff_null_free_value_type,optional"`
	Flat        vmstructs.Constant `vm:"FieldInfo::FieldFlags::_ff_flat,optional"`
	NullMarker  vmstructs.Constant `vm:"FieldInfo::FieldFlags::_ff_null_marker,optional"`
}

// fieldFlags holds the mask of each flag, or 0 where the release has none such.
type fieldFlags struct {
	// Each of these announces one more number, in this order.
	initialized, generic, contended, flat, nullMarker uint32
	injected, stable, nullFree                        uint32
}

func (e *fieldFlagEntries) masks() fieldFlags {
	mask := func(bit vmstructs.Constant) uint32 {
		if !bit.Exists() {
			return 0
		}
		return 1 << uint64(bit.Value)
	}
	return fieldFlags{
		initialized: mask(e.Initialized), generic: mask(e.Generic), contended: mask(e.Contended), flat: mask(e.Flat),
		nullMarker: mask(e.NullMarker), injected: mask(e.Injected), stable: mask(e.Stable), nullFree: mask(e.NullFree),
	}
}

func (f fieldFlags) known() uint32 {
	return f.initialized | f.generic | f.contended | f.flat | f.nullMarker | f.injected | f.stable | f.nullFree
}

// decodeFieldStream reads the field table of JDK 21 and later.
func decodeFieldStream(stream varints, masks fieldFlags) ([]fieldRecord, error) {
	var records []fieldRecord
	// Some releases end the stream with a spare byte, so only the counts tell where it ends.
	count := uint64(stream.next()) + uint64(stream.next())
	if stream.overrun {
		return nil, target.Errorf(target.ErrCorrupt, "a field table ends before its counts")
	}
	if count > maxFields {
		return nil, target.Errorf(target.ErrCorrupt, "implausible number of fields: %d", count)
	}
	for range count {
		record := fieldRecord{name: int(stream.next()), signature: int(stream.next()), offset: target.Size(stream.next()), access: heap.Access(stream.next())}
		flags := stream.next()
		if flags&^masks.known() != 0 {
			return nil, target.Errorf(target.ErrUnsupported, "a field has the unknown flags %#x, so the rest of its table cannot be read", flags)
		}
		for _, optional := range [...]uint32{masks.initialized, masks.generic, masks.contended} {
			if flags&optional != 0 {
				stream.next()
			}
		}
		if record.flat = flags&masks.flat != 0; record.flat {
			record.layout = flatLayout(stream.next())
		}
		if flags&masks.nullMarker != 0 {
			record.nullMarker = target.Size(stream.next())
		}
		if stream.overrun {
			return nil, target.Errorf(target.ErrCorrupt, "a field table ends after %d of its %d fields", len(records), count)
		}
		record.injected = flags&masks.injected != 0
		records = append(records, record)
	}
	return records, nil
}
