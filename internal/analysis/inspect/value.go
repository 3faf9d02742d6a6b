// Package inspect reads a Java value and what it refers to into a tree of plain data.
package inspect

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/wellknown"
	"github.com/jsa-tools/jsa/target"
)

// Kind says how a value is to be shown.
type Kind string

// The kinds, beside those of package collections.
const (
	Null      Kind = "null"
	Primitive Kind = "primitive"
	Box       Kind = "box"
	String    Kind = "string"
	Enum      Kind = "enum"
	// Mirror is a java.lang.Class object, and Statics a class seen as its static fields.
	Mirror  Kind = "class"
	Statics Kind = "statics"
	Array   Kind = "array"
	Object  Kind = "object"
	// Unavailable is a local whose value cannot be known. Its Text says why.
	Unavailable Kind = "unavailable"
)

// Cut says why some or all of a value's content is left out.
type Cut string

// The reasons for a cut.
const (
	// CutDepth is content below Limits.Depth.
	CutDepth Cut = "depth"
	// CutCycle is an object that is already open further up.
	CutCycle Cut = "cycle"
	// CutLength is elements past Limits.Elements, or text past Limits.Text.
	CutLength Cut = "length"
	// CutBudget is whatever came after the bound on the whole tree was reached.
	CutBudget Cut = "budget"
)

// Value is a node of the tree.
type Value struct {
	Kind Kind
	// Type is as Class.getName() gives it: of the object, or, for null, of the field.
	Type string
	// Name is set for a field, and DeclaredIn too if it is hidden by another, or is an inherited static.
	Name, DeclaredIn string
	Injected         bool

	Address target.Address
	Size    target.Size
	// Flat is set for a value that lies inside its holder. No object starts at its Address.
	Flat bool
	// Replaced is set for an object that the compiler never allocated. It has no Address.
	Replaced bool
	// Slot is set for a variable of a frame.
	Slot *int
	// Mark is set for the top object only, unless that is Flat.
	Mark *heap.Mark

	// Scalar is the value of a Primitive or Box.
	Scalar heap.Value
	// Text is that of a String, or the name of an Enum or Mirror.
	Text string
	// Reading is set for an Object or Array that reads as a value, such as an Instant.
	Reading *Reading

	// Length counts all UTF-16 units, elements or entries, shown or not. With AtLeast there may be more.
	Length  int
	AtLeast bool
	// Fields, Elements and Entries are nil unless the value has such content and was opened.
	// A collection has the Fields that a subclass adds.
	Fields, Elements []*Value
	Entries          []Entry
	// Scalars stands for Elements in an array of primitives that has any.
	Scalars []heap.Value

	Cut Cut
	// Doubt says how a collection contradicts itself.
	Doubt string
}

// Reading is what an object stands for: a text, or for an Optional and the like the value that it Holds.
type Reading struct {
	Kind  wellknown.Kind
	Text  string
	Cut   Cut
	Holds *Value
}

// Entry is one mapping of a map.
type Entry struct{ Key, Value *Value }

// tree is a value with its content.
type tree struct {
	root *Value
	// doubts has a line for each collection that contradicts itself. A later stop may find it in order.
	doubts []string
	// overBudget is set if any value has CutBudget.
	overBudget bool
}

// Limits says how much to read.
type Limits struct {
	// Depth is the number of levels to open: 1 gives the top object's fields or elements.
	// Strings, boxes and enums have their value without being opened.
	Depth int
	// Elements bounds each array and collection, and Text each string. 0 leaves only the budget.
	Elements, Text int
	// Raw opens collections, strings, boxes and enums as plain objects.
	Raw bool
	// Both opens an object that has a Reading like any other. What it Holds is then opened only among its fields.
	Both bool
}

// MaxDepth bounds Limits.Depth.
const MaxDepth = 200
