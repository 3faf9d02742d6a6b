package layout

import (
	"errors"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// ErrNoConversion means that a value has no counterpart in the JVM's encoding.
var ErrNoConversion = errors.New("the pointer cannot be converted")

// Conversion is one pointer in both forms.
type Conversion struct {
	Narrow  heap.Narrow    `json:"narrow"`
	Address target.Address `json:"address"`
}

// Decode expands a narrow value, which must fit the encoding's bits.
func Decode(e heap.Encoding, narrow uint64) (Conversion, error) {
	switch {
	case !e.Enabled:
		return Conversion{}, target.Errorf(ErrNoConversion, "%#x cannot be decoded: this kind of pointer is not compressed", narrow)
	case narrow>>e.Bits != 0:
		return Conversion{}, target.Errorf(ErrNoConversion, "%#x cannot be decoded: a narrow value has only %d bits", narrow, e.Bits)
	}
	return Conversion{heap.Narrow(narrow), e.Decode(heap.Narrow(narrow))}, nil
}

// Encode compresses an address.
func Encode(e heap.Encoding, address uint64) (Conversion, error) {
	narrow, err := e.Encode(target.Address(address))
	if err != nil {
		return Conversion{}, target.Errorf(ErrNoConversion, "%w", err)
	}
	return Conversion{narrow, target.Address(address)}, nil
}
