package query

import (
	"encoding/hex"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/ncruces/go-sqlite3"
)

// Kind is the type of a Cell.
type Kind uint8

// The kinds. An address is a Text, and so is a blob in a result, in hex.
const (
	Null Kind = iota
	Integer
	Real
	Text
	blob
)

// Cell is one value of a row.
type Cell struct {
	Kind Kind
	Int  int64
	Real float64
	Text string
}

func integer[N ~int | ~int64 | ~uint64](n N) Cell { return Cell{Kind: Integer, Int: int64(n)} }

func text(s string) Cell { return Cell{Kind: Text, Text: s} }

func textOrNull(s string) Cell {
	if s == "" {
		return Cell{}
	}
	return text(s)
}

func cellOf(v sqlite3.Value) Cell {
	switch v.Type() {
	case sqlite3.INTEGER:
		return integer(v.Int64())
	case sqlite3.FLOAT:
		return Cell{Kind: Real, Real: v.Float()}
	case sqlite3.TEXT:
		return text(v.Text())
	case sqlite3.BLOB:
		return text(hex.EncodeToString(v.RawBlob()))
	default:
		return Cell{}
	}
}

func (c Cell) giveTo(ctx sqlite3.Context) {
	switch c.Kind {
	case Integer:
		ctx.ResultInt64(c.Int)
	case Real:
		ctx.ResultFloat(c.Real)
	case Text:
		ctx.ResultText(c.Text)
	case blob:
		ctx.ResultBlob([]byte(c.Text))
	case Null:
		ctx.ResultNull()
	}
}

// maxExact is the greatest integer that no reader of JSON rounds.
const maxExact = 1<<53 - 1

func (c Cell) token() jsontext.Token {
	switch c.Kind {
	case Integer:
		if c.Int > maxExact || c.Int < -maxExact {
			return jsontext.String(c.String())
		}
		return jsontext.Int(c.Int)
	case Real:
		if math.IsInf(c.Real, 0) {
			return jsontext.String(c.String())
		}
		return jsontext.Float(c.Real)
	case Text:
		return jsontext.String(c.Text)
	default:
		return jsontext.Null
	}
}

// String writes a number as JSON does, and an infinite one as Java does.
func (c Cell) String() string {
	switch {
	case c.Kind == Integer:
		return strconv.FormatInt(c.Int, 10)
	case math.IsInf(c.Real, 1):
		return "Infinity"
	case math.IsInf(c.Real, -1):
		return "-Infinity"
	}
	return c.token().String()
}

// MarshalJSONTo makes a cell a number, a string or null.
func (c Cell) MarshalJSONTo(out *jsontext.Encoder) error { return out.WriteToken(c.token()) }
