package wellknown

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/heap"
)

func integral(kind Kind) recipe {
	return func(p *parts, o heap.Object) Value { return Value{Kind: kind, Int: p.int(o, heap.ValueField)} }
}

func (p *parts) double(o heap.Object) Value {
	return Value{Kind: Float, Float: p.primitive(o, heap.ValueField).Float()}
}

// maxCells bounds the cells of an adder, whose array grows only to the number of processors.
const maxCells = 1 << 12

// terms returns the base of an adder, and what contending threads have added beside it.
func (p *parts) terms(o heap.Object) []int64 {
	terms := []int64{p.int(o, "base")}
	if cells := p.ref(o, "cells"); !cells.IsNull() && p.require(cells.Length <= maxCells) {
		values, err := cells.Elements(0, cells.Length)
		p.fail(err)
		for _, v := range values {
			if v.Address() != 0 {
				terms = append(terms, p.int(p.heap.At(v.Address()), heap.ValueField))
			}
		}
	}
	return terms
}

func (p *parts) longAdder(o heap.Object) Value {
	sum := Value{Kind: Integer}
	for _, term := range p.terms(o) {
		sum.Int += term
	}
	return sum
}

func (p *parts) doubleAdder(o heap.Object) Value {
	sum := Value{Kind: Float}
	for _, term := range p.terms(o) {
		sum.Float += math.Float64frombits(uint64(term))
	}
	return sum
}

// maxMagnitude is in ints, and gives nearly 10,000 digits. The time to find them grows faster than their number.
const maxMagnitude = 1 << 10

func (p *parts) digits(o heap.Object) string {
	sign, magnitude := p.within(o, "signum", -1, 1), p.ref(o, "mag")
	if !p.require(magnitude.Length <= maxMagnitude && (sign == 0) == (magnitude.Length == 0)) {
		return ""
	}
	// The highest int comes first, and in each the lowest byte.
	data := slices.Clone(p.elements(magnitude, heap.Int, 0, magnitude.Length))
	for word := range slices.Chunk(data, 4) {
		slices.Reverse(word)
	}
	n := new(big.Int).SetBytes(data)
	if sign < 0 {
		n.Neg(n)
	}
	return n.String()
}

func (p *parts) bigInteger(o heap.Object) Value { return Value{Kind: Decimal, Text: p.digits(o)} }

func (p *parts) bigDecimal(o heap.Object) Value {
	// inflated in intCompact says that the digits are in intVal.
	const inflated = math.MinInt64
	compact := p.int(o, "intCompact")
	unscaled := strconv.FormatInt(compact, 10)
	if compact == inflated {
		unscaled = p.digits(p.ref(o, "intVal"))
	}
	digits, negative := strings.CutPrefix(unscaled, "-")
	text := scaled(digits, p.int(o, "scale"))
	if negative {
		text = "-" + text
	}
	return Value{Kind: Decimal, Text: text}
}

// scaled places the point as the documentation of BigDecimal.toString() says.
func scaled(digits string, scale int64) string {
	const leastPlainExponent = -6
	whole := int64(len(digits)) - scale
	switch exponent := whole - 1; {
	case scale == 0 || digits == "":
		return digits
	case scale < 0 || exponent < leastPlainExponent:
		return fmt.Sprintf("%sE%+d", strings.TrimSuffix(digits[:1]+"."+digits[1:], "."), exponent)
	case whole > 0:
		return digits[:whole] + "." + digits[whole:]
	}
	return "0." + strings.Repeat("0", int(-whole)) + digits
}
