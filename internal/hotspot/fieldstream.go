package hotspot

import (
	"github.com/jsa-tools/jsa/internal/target"
	"github.com/jsa-tools/jsa/internal/vmstructs"
)

// The flags of a field in the stream. Three of them announce one more number each.
const (
	fieldInitialized = 1 << iota
	fieldInjected
	fieldGeneric
	fieldStable
	fieldContended

	knownFieldFlags = 1<<iota - 1
)

// decodeFieldStream reads the field table of JDK 21 and later.
func decodeFieldStream(stream varints) ([]fieldRecord, error) {
	var records []fieldRecord
	// Some releases end the stream with a spare byte, so only the counts tell where it ends.
	count := uint64(stream.next()) + uint64(stream.next())
	if stream.overrun {
		return nil, target.Errorf(vmstructs.ErrCorrupt, "a field table ends before its counts")
	}
	if count > maxFields {
		return nil, target.Errorf(vmstructs.ErrCorrupt, "implausible number of fields: %d", count)
	}
	for range count {
		record := fieldRecord{name: int(stream.next()), signature: int(stream.next()), offset: target.Size(stream.next()), access: Access(stream.next())}
		flags := stream.next()
		if flags&^knownFieldFlags != 0 {
			return nil, target.Errorf(vmstructs.ErrUnsupported, "a field has the unknown flags %#x, so the rest of its table cannot be read", flags)
		}
		for _, optional := range [...]uint32{fieldInitialized, fieldGeneric, fieldContended} {
			if flags&optional != 0 {
				stream.next()
			}
		}
		if stream.overrun {
			return nil, target.Errorf(vmstructs.ErrCorrupt, "a field table ends after %d of its %d fields", len(records), count)
		}
		record.injected = flags&fieldInjected != 0
		records = append(records, record)
	}
	return records, nil
}
