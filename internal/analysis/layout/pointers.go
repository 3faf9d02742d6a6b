package layout

import (
	"fmt"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// Encoding is the shape of a JVM's pointers, headers and arrays.
type Encoding struct {
	Release        string            `json:"vm_version"`
	Collector      hotspot.Collector `json:"collector"`
	AddressSize    target.Size       `json:"address_size"`
	Alignment      target.Size       `json:"object_alignment"`
	CompactHeaders bool              `json:"compact_headers"`
	HeaderSize     target.Size       `json:"header_size"`
	Oops           Pointers          `json:"oops"`
	Klasses        Pointers          `json:"klasses"`
	Types          []BasicType       `json:"types"`
	// MaxHeap is -Xmx as the JVM settled it.
	MaxHeap target.Size `json:"max_heap"`
	// CompressionLimit is what compressed oops can address at this alignment, in the widest mode.
	CompressionLimit target.Size `json:"compression_limit"`
}

// Pointers is the encoding of one kind of pointer.
type Pointers struct {
	Enabled bool           `json:"enabled"`
	Size    target.Size    `json:"size"`
	Base    target.Address `json:"base"`
	Shift   uint           `json:"shift"`
	Mode    heap.OopMode   `json:"mode,omitzero"`
	// Bits is the width of a narrow value, and Addressable how far it reaches from the base.
	Bits        uint        `json:"bits,omitzero"`
	Addressable target.Size `json:"addressable_bytes,omitzero"`
	WhyOff      string      `json:"why_off,omitzero"`
}

// BasicType is the size of a field or array element of one type, and where such an array's elements start.
type BasicType struct {
	Name      string      `json:"name"`
	Size      target.Size `json:"size"`
	ArrayBase target.Size `json:"array_base"`
}

var basicTypes = []heap.BasicType{
	heap.Reference, heap.Boolean, heap.Byte, heap.Char, heap.Short,
	heap.Int, heap.Float, heap.Long, heap.Double,
}

const narrowOopBits = 32

// EncodingOf uses only what is fixed after start-up, so the JVM may keep running.
func EncodingOf(vm *hotspot.VM) Encoding {
	f := vm.Format
	s := Encoding{
		Release: vm.Version.Release, Collector: vm.Collector,
		AddressSize: f.AddressSize, Alignment: f.Alignment, CompactHeaders: f.CompactHeaders, HeaderSize: f.HeaderSize,
		Oops: pointers(f.Oops), Klasses: pointers(f.Klasses),
		MaxHeap: target.Size(vm.UintFlag("MaxHeapSize")), CompressionLimit: f.Alignment << narrowOopBits,
	}
	s.Oops.Mode = f.Oops.Mode()
	if !f.Oops.Enabled {
		s.Oops.WhyOff = whyOopsAreOff(vm, s)
	}
	if !f.Klasses.Enabled {
		s.Klasses.WhyOff = whyKlassesAreOff(vm)
	}
	for _, t := range basicTypes {
		s.Types = append(s.Types, BasicType{t.String(), f.SizeOf(t), f.ArrayBase(t)})
	}
	return s
}

func pointers(e heap.Encoding) Pointers {
	p := Pointers{Enabled: e.Enabled, Size: e.Size, Base: e.Base, Shift: e.Shift, Bits: e.Bits}
	if e.Enabled {
		p.Addressable = e.Reach()
	}
	return p
}

const (
	narrowAnyway = "a 32-bit JVM has no need of it"
	gigabyte     = 1 << 30
	maxAlignment = 256
	// The heap must leave room for a null page, rounded up to the collector's largest alignment,
	// which is this much with G1 and small pages.
	usualHeapSlack = 32 << 20
)

func whyOopsAreOff(vm *hotspot.VM, s Encoding) string {
	flag, _ := vm.Flag("UseCompressedOops")
	switch {
	case s.AddressSize < 8:
		return narrowAnyway
	case vm.Collector == hotspot.ZGC, vm.Collector == hotspot.GenerationalZGC:
		return "ZGC needs all 64 bits of a reference"
	case s.MaxHeap+usualHeapSlack > s.CompressionLimit, !givenByUser(flag) && s.MaxHeap+gigabyte >= s.CompressionLimit:
		return heapTooLarge(s)
	case givenByUser(flag):
		return "the JVM was started with -XX:-UseCompressedOops"
	}
	return "the JVM chose so at start-up"
}

func heapTooLarge(s Encoding) string {
	why := fmt.Sprintf("the heap is too large: lower -Xmx to %dg", s.CompressionLimit/gigabyte-1)
	for alignment := 2 * s.Alignment; alignment <= maxAlignment; alignment *= 2 {
		if s.MaxHeap+usualHeapSlack <= alignment<<narrowOopBits {
			return fmt.Sprintf("%s, or use -XX:ObjectAlignmentInBytes=%d, which pads objects more", why, alignment)
		}
	}
	return why
}

// sinceIndependentKlasses is the first release that compresses class pointers without compressed oops.
const sinceIndependentKlasses = 15

func whyKlassesAreOff(vm *hotspot.VM) string {
	flag, _ := vm.Flag("UseCompressedClassPointers")
	switch {
	case vm.Format.AddressSize < 8:
		return narrowAnyway
	case !vm.Format.Oops.Enabled && vm.Version.Feature < sinceIndependentKlasses:
		return fmt.Sprintf("before JDK %d they need compressed references", sinceIndependentKlasses)
	case givenByUser(flag):
		return "the JVM was started with -XX:-UseCompressedClassPointers"
	}
	return "the JVM chose so at start-up"
}

func givenByUser(flag hotspot.Flag) bool {
	return flag.OnCommandLine || flag.Origin != hotspot.OriginDefault && flag.Origin != hotspot.OriginErgonomic
}
