package hotspot

import (
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

type symbolEntries struct {
	Length vmstructs.Field `vm:"Symbol::_length" kind:"integer"`
	Body   vmstructs.Field `vm:"Symbol::_body" kind:"integer"`
}

// longSymbols has one copy of each long symbol that a VM has read. Thousands of fields and methods may share
// a symbol, and a copy of 64 KB for each would take gigabytes.
type longSymbols struct {
	sync.Mutex
	texts map[target.Address]string
}

const longSymbol = 256

func (e symbolEntries) text(r *vmstructs.Reader, long *longSymbols, symbol target.Address) string {
	// The low bit of a constant pool slot is a tag in old releases.
	symbol &^= 1
	length := target.Size(r.UintAt(e.Length.In(symbol), 2))
	if length < longSymbol {
		return SymbolText(r.Bytes(e.Body.In(symbol), length))
	}
	long.Lock()
	defer long.Unlock()
	text, known := long.texts[symbol]
	if !known {
		if text = SymbolText(r.Bytes(e.Body.In(symbol), length)); r.Err() == nil {
			long.texts[symbol] = text
		}
	}
	return text
}

// SymbolText decodes the class file encoding, which writes NUL as two bytes and a
// supplementary character as two three-byte surrogates. Malformed bytes become U+FFFD.
func SymbolText(p []byte) string {
	if utf8.Valid(p) {
		return string(p)
	}
	follows := func(i int) bool { return i < len(p) && p[i]&0xC0 == 0x80 }
	units := make([]uint16, 0, len(p))
	for len(p) > 0 {
		unit, n := uint16(utf8.RuneError), 1
		switch b := uint16(p[0]); {
		case b < 0x80:
			unit = b
		case b&0xE0 == 0xC0 && follows(1):
			unit, n = b&0x1F<<6|uint16(p[1]&0x3F), 2
		case b&0xF0 == 0xE0 && follows(1) && follows(2):
			unit, n = b&0x0F<<12|uint16(p[1]&0x3F)<<6|uint16(p[2]&0x3F), 3
		}
		units, p = append(units, unit), p[n:]
	}
	return string(utf16.Decode(units))
}
