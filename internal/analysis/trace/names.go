package trace

import (
	"math"
	"strings"

	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

type nameEntries struct {
	Name   vmstructs.Field `vm:"Klass::_name" kind:"pointer"`
	Body   vmstructs.Field `vm:"Symbol::_body|Symbol::_body[0]" kind:"integer"`
	Length vmstructs.Field `vm:"Symbol::_length" kind:"integer"`
}

func (s *Session) nameEntries() (nameEntries, error) {
	if s.names == nil {
		tables, err := s.Tables()
		if err != nil {
			return nameEntries{}, err
		}
		entries, err := vmstructs.Bind[nameEntries](tables)
		if err != nil {
			return entries, err
		}
		s.names = &entries
	}
	return *s.names, nil
}

// klassName returns the operands that lead from a Klass to the bytes of its name. It fails as Tables does.
func (s *Session) klassName(klass uprobe.Operand) (body, length uprobe.Operand, err error) {
	e, err := s.nameEntries()
	symbol := klass.Load(e.Name.Offset, pointerSize)
	return symbol.Plus(e.Body.Offset), symbol.Load(e.Length.Offset, e.Length.Width), err
}

// className reads the name of a Klass, or returns "". It works while the JVM is still starting.
func (s *Session) className(klass target.Address) string {
	e, err := s.nameEntries()
	if err != nil {
		return ""
	}
	process, err := s.Process()
	if err != nil {
		return ""
	}
	r := vmstructs.NewReader(process, pointerSize)
	symbol := r.Pointer(klass, e.Name)
	return javaName(s.readText(e.Body.In(symbol), r.Uint(symbol, e.Length)))
}

// javaName turns HotSpot's name for a class into that of Class.getName().
func javaName(internal string) string {
	name := strings.ReplaceAll(internal, "/", ".")
	// A hidden class's name ends in its address.
	if i := strings.LastIndex(name, "+0x"); i >= 0 {
		name = name[:i] + "/" + name[i+1:]
	}
	return name
}

func (s *Session) readText(start target.Address, length uint64) string {
	process, err := s.Process()
	if err != nil || length > math.MaxUint16 {
		return ""
	}
	text := make([]byte, length)
	if process.Read(text, start) != nil {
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
