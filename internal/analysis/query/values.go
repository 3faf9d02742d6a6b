package query

import (
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/wellknown"
	"github.com/jsa-tools/jsa/target"
)

// maxText is the most characters of a cell.
const maxText = 1 << 24

// unreadable is the cell for what cannot be read.
func (e *engine) unreadable(err error) Cell {
	if !e.metDamage {
		e.metDamage = true
		e.heap.Incomplete(fmt.Sprintf("what cannot be read is NULL: %v", err))
	}
	return Cell{}
}

// object is for an address that came from a reference.
func (e *engine) object(a target.Address) heap.Object {
	if o, found := e.ix.Object(a); found {
		return o
	}
	return e.heap.At(a)
}

func (e *engine) field(o heap.Object, f *heap.Field) Cell {
	if f.Flat != nil {
		return e.value(o.Follow(*f))
	}
	v, err := o.ValueAt(f.Offset, f.Type.Basic())
	if err != nil {
		return e.unreadable(err)
	}
	return e.stored(v)
}

func (e *engine) stored(v heap.Value) Cell {
	switch v.Type {
	case heap.Reference:
		return e.valueAt(v.Address())
	case heap.Char:
		return text(string(rune(v.Int())))
	case heap.Float:
		// So that 0.1f equals the 0.1 of a query.
		short, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'g', -1, 32), 64)
		return e.real(short)
	case heap.Double:
		return e.real(v.Float())
	default:
		return integer(v.Int())
	}
}

func (e *engine) real(f float64) Cell {
	if math.IsNaN(f) {
		e.heap.Warn("SQL has no NaN, so it reads as NULL")
		return Cell{}
	}
	return Cell{Kind: Real, Real: f}
}

// recentCells has short cells by the hash of their address, since many rows refer to the same few Strings and enums.
type recentCells [1 << 13]struct {
	address target.Address
	cell    Cell
}

func (e *engine) valueAt(a target.Address) Cell {
	const longest = 256
	slot := &e.recent[maphash.Comparable(hashSeed, a)%uint64(len(e.recent))]
	if slot.address == a {
		return slot.cell
	}
	cell := e.value(e.object(a))
	if len(cell.Text) <= longest {
		slot.address, slot.cell = a, cell
	}
	return cell
}

// value gives what people think of as the value of an object, or else its address.
func (e *engine) value(o heap.Object) Cell { return e.valueWithin(o, maxHolders) }

// maxHolders bounds the way through atomics and Optionals, which may go round.
const maxHolders = 8

func (e *engine) valueWithin(o heap.Object, holders int) Cell {
	switch {
	case o.Err() != nil:
		return e.unreadable(o.Err())
	case o.IsNull():
		return Cell{}
	case o.Class.Name == heap.StringClass:
		return e.string(o)
	case o.Class.Boxed() != 0:
		v, err := o.Field(heap.ValueField)
		if err != nil {
			return e.unreadable(err)
		}
		return e.stored(v)
	case o.Class.Extends(enumClass):
		// An enum often has a field of its own that is called name.
		return e.string(o.As(enumClass).Ref("name"))
	}
	v, err := e.known.Read(o, maxText)
	if err != nil {
		return e.unreadable(err)
	}
	switch v.Kind {
	case wellknown.Text, wellknown.Notation:
		return e.cut(v.Text, v.Cut)
	case wellknown.Decimal:
		return e.decimal(v.Text)
	case wellknown.Integer, wellknown.Boolean:
		return integer(v.Int)
	case wellknown.Float:
		return e.real(v.Float)
	case wellknown.Empty:
		return Cell{}
	case wellknown.Holder:
		if holders > 0 {
			return e.valueWithin(v.Held, holders-1)
		}
	case wellknown.None:
	}
	return e.address(o)
}

// decimal makes a number of a BigInteger or BigDecimal, so that it compares and sorts as one.
func (e *engine) decimal(exact string) Cell {
	if n, err := strconv.ParseInt(exact, 10, 64); err == nil {
		return integer(n)
	}
	const sureDigits = 15
	f, err := strconv.ParseFloat(exact, 64)
	digits, _, _ := strings.Cut(strings.Replace(exact, ".", "", 1), "E")
	if err != nil || len(strings.Trim(digits, "-0")) > sureDigits {
		e.heap.Warn("a BigDecimal or BigInteger is rounded to a double")
	}
	return e.real(f)
}

const enumClass = "java.lang.Enum"

func (e *engine) string(o heap.Object) Cell {
	s, length, err := o.Text(maxText)
	if err != nil {
		if o.IsNull() || o.Ref(heap.ValueField).IsNull() {
			// Its constructor has not yet run.
			return e.address(o)
		}
		return e.unreadable(err)
	}
	return e.cut(s, length > maxText)
}

func (e *engine) cut(s string, isCut bool) Cell {
	if isCut {
		e.heap.Incomplete(fmt.Sprintf("a text is cut after %d characters", maxText))
	}
	return text(s)
}

func (e *engine) address(o heap.Object) Cell {
	switch _, err := o.Standalone(); {
	case err != nil:
		return e.unreadable(err)
	case o.IsNull():
		return Cell{}
	case !e.ix.Has(o.Address):
		e.outside[o.Address] = true
	}
	return text(o.Address.String())
}

// bytes gives the content of an array, a text or a buffer, as it is stored.
func (e *engine) bytes(o heap.Object) (Cell, error) {
	if o.IsNull() {
		return Cell{}, nil
	}
	if e.known.Redacted() {
		return e.unreadable(errors.New("this heap dump is redacted")), nil
	}
	content, err := wellknown.ContentOf(e.heap, o)
	if errors.Is(err, heap.ErrNoSuch) {
		return Cell{}, invalid("%w", err)
	} else if err != nil {
		return e.unreadable(err), nil
	}
	if content.Size() > maxText {
		e.heap.Incomplete(fmt.Sprintf("a blob is cut after %d bytes", maxText))
	}
	data := make([]byte, min(content.Size(), maxText))
	if err := e.heap.Memory().Read(data, content.Start); err != nil {
		return e.unreadable(err), nil
	}
	return Cell{Kind: blob, Text: string(data)}, nil
}
