package trace

import (
	"math"
	"strings"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

type nameEntries struct {
	Name   vmstructs.Field `vm:"Klass::_name" kind:"pointer"`
	Body   vmstructs.Field `vm:"Symbol::_body|Symbol::_body[0]" kind:"integer"`
	Length vmstructs.Field `vm:"Symbol::_length" kind:"integer"`
}

// className reads the name of a Klass, or returns "". It works while the JVM is still starting.
func (s *Session) className(klass target.Address) string {
	if s.namesErr != nil {
		return ""
	}
	e, r := s.names, s.reader()
	symbol := r.Pointer(klass, e.Name)
	return hotspot.JavaName(s.readText(e.Body.In(symbol), r.Uint(symbol, e.Length)))
}

// reader goes past every cache.
func (s *Session) reader() *vmstructs.Reader { return vmstructs.NewReader(s.process, pointerSize) }

func (s *Session) readText(start target.Address, length uint64) string {
	if length > math.MaxUint16 {
		return ""
	}
	text := make([]byte, length)
	if s.process.Read(text, start) != nil {
		return ""
	}
	return string(text)
}

// classInHeader names the class in the word of an object's header that holds it, or returns "".
func (s *Session) classInHeader(word uint64) string {
	vm, err := s.VM()
	if err != nil {
		return ""
	}
	klass := vm.Format.Klass(vm.Format.ClassWordPlace().Extract(word))
	// A class can be unloaded and its address reused, so names are kept for one batch of events only.
	name, known := s.batchNames[klass]
	if !known {
		if class, err := vm.ClassAt(klass); err == nil {
			name = class.Name
		}
		s.batchNames[klass] = name
	}
	return name
}

// vtableOwner names the C++ class whose objects start with this pointer, given as an address in the file.
func (s *Session) vtableOwner(pointer target.Address) string {
	if s.vtables == nil {
		s.vtables = map[target.Address]string{}
		for _, symbol := range s.Library.Symbols() {
			if mangled, ok := strings.CutPrefix(symbol.Name, "_ZTV"); ok {
				// Objects point past the table's offset and type information.
				s.vtables[symbol.Address.Add(2*pointerSize)] = strings.TrimLeft(mangled, "0123456789")
			}
		}
	}
	return s.vtables[pointer]
}
