// Package expr parses and evaluates the expressions that name a value in a JVM: an address or
// a static field, then any steps, as in com.acme.Config.INSTANCE.workers[3].name.
//
// Two Java keywords, which no field can be called, are steps too. Config.class is the Class
// object, and x.super.name is the field name that a field of x's own class hides.
package expr

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/jsa-tools/jsa/target"
)

// ErrSyntax means that a text is no expression.
var ErrSyntax = errors.New("bad expression")

// Expr is a parsed expression. Without an Address, its first steps spell a class name; only the
// loaded classes can tell how many do.
type Expr struct {
	Address    target.Address
	HasAddress bool
	// Proved is set by a caller who knows that an object starts at the Address. That saves the walk that would show it.
	Proved bool
	Steps  []Step
}

// Step is .Field or, where that is empty, [Index].
type Step struct {
	Field string
	Index int
}

func (s Step) String() string {
	if s.Field == "" {
		return "[" + strconv.Itoa(s.Index) + "]"
	}
	return "." + s.Field
}

// String returns the text that Parse turns back into e.
func (e Expr) String() string {
	var text strings.Builder
	if e.HasAddress {
		text.WriteString(e.Address.String())
	}
	for _, step := range e.Steps {
		text.WriteString(step.String())
	}
	return strings.TrimPrefix(text.String(), ".")
}

// Parse reads an expression. Spaces between its parts are ignored.
func Parse(text string) (Expr, error) {
	e, problem := parse(text)
	if problem != "" {
		return Expr{}, target.Errorf(ErrSyntax, "cannot read the expression %q: %s", text, problem)
	}
	return e, nil
}

func parse(text string) (e Expr, problem string) {
	root, rest := cutName(text)
	switch {
	case root == "":
		return e, "it must begin with an address or a class, as in 0x7ff8a1230 or com.acme.Config.INSTANCE"
	case '0' <= root[0] && root[0] <= '9':
		address, err := parseNumber(root)
		if err != nil {
			return e, strconv.Quote(root) + " is no address; write it as in 0x7ff8a1230"
		}
		e.Address, e.HasAddress = target.Address(address), true
	default:
		rest = "." + text
	}
	for rest != "" {
		var step Step
		switch rest[0] {
		case '.':
			if step.Field, rest = cutName(rest[1:]); step.Field == "" {
				return e, "a name must follow each dot"
			}
		case '[':
			inside, after, closed := strings.Cut(rest[1:], "]")
			if !closed {
				return e, "a [ is not closed"
			}
			index, err := parseNumber(strings.TrimSpace(inside))
			if err != nil || index > math.MaxInt32 {
				return e, "an index is a number from 0 to 2147483647, not " + strconv.Quote(inside)
			}
			step.Index, rest = int(index), strings.TrimSpace(after)
		case '(':
			return e, "methods cannot be called, since jsa only reads memory; name a field"
		default:
			return e, "expected .field or [index] before " + strconv.Quote(rest)
		}
		e.Steps = append(e.Steps, step)
	}
	return e, ""
}

// cutName takes any text up to a delimiter, since other JVM languages allow more in a name than Java does.
func cutName(text string) (name, rest string) {
	text = strings.TrimSpace(text)
	end := strings.IndexFunc(text, func(c rune) bool { return strings.ContainsRune(".[]()", c) || unicode.IsSpace(c) })
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimSpace(text[end:])
}

// parseNumber reads hex after 0x, and otherwise decimal: a leading zero does not mean octal.
func parseNumber(text string) (uint64, error) {
	if digits, hex := strings.CutPrefix(strings.ToLower(text), "0x"); hex {
		return strconv.ParseUint(digits, 16, 64)
	}
	return strconv.ParseUint(text, 10, 64)
}
