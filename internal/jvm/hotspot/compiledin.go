package hotspot

import "github.com/jsa-tools/jsa/heap"

// The constants that the decoders of classes and fields have compiled in, by the names under which a JVM exports them.
// A JVM that gives one another value is refused.
var (
	klassConstants = func() map[string]int64 {
		constants := map[string]int64{
			"Klass::_lh_instance_slow_path_bit": layoutSlowPathBit,
			"Klass::_lh_header_size_shift":      layoutHeaderShift,
			"Klass::_lh_element_type_shift":     layoutElementTypeShift,
		}
		names := map[heap.BasicType]string{
			heap.Boolean: "T_BOOLEAN", heap.Char: "T_CHAR", heap.Float: "T_FLOAT", heap.Double: "T_DOUBLE",
			heap.Byte: "T_BYTE", heap.Short: "T_SHORT", heap.Int: "T_INT", heap.Long: "T_LONG",
		}
		for number, element := range elementTypes {
			if element != 0 {
				constants[names[element]] = int64(number)
			}
		}
		return constants
	}()

	// These count the u2s of a row in decodeFieldArray.
	fieldRowConstants = map[string]int64{
		"FieldInfo::access_flags_offset": 0, "FieldInfo::name_index_offset": 1, "FieldInfo::signature_index_offset": 2,
		"FieldInfo::low_packed_offset|FieldInfo::low_offset": 4, "FieldInfo::field_slots": 6,
	}
)
