package query

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/target"
)

// ErrInvalid means that the SQL has a mistake, or would do more than read.
var ErrInvalid = errors.New("bad query")

func invalid(format string, args ...any) error { return target.Errorf(ErrInvalid, format, args...) }

var errWrites = invalid("a query only reads: it is one SELECT, and may begin with WITH, VALUES or EXPLAIN")

// Statement is one SELECT.
type Statement struct {
	tokens tokens
	// literals has the texts that the statement spells out, which the target cannot have supplied.
	literals map[string]bool
}

// Begins reports whether a text starts as a query does.
func Begins(text string) bool { return tokenize(text).at(0).is("select", "with", "values", "explain") }

// Parse finds the mistakes that take no JVM to find.
func Parse(sql string) (Statement, error) {
	s := Statement{quoteClasses(tokenize(sql)), map[string]bool{}}
	for s.tokens.at(len(s.tokens) - 1).is(";") {
		s.tokens = s.tokens[:len(s.tokens)-1]
	}
	if s.tokens.at(0).is("show", "describe", "desc", ".") {
		return s, invalid("each class is a table: `classes PATTERN` lists them, and `select * from CLASS limit 1` shows the columns of one")
	} else if !Begins(sql) {
		return s, errWrites
	}
	for i, t := range s.tokens {
		switch {
		case t.is(";"):
			return s, invalid("a query is one statement, and this has more after its semicolon")
		case t.is("'", `"`, "‘", "“"):
			return s, invalid("a %s is not closed", t.text)
		case strings.ContainsRune(t.text, 0):
			return s, invalid("the query has a NUL character: write char(0)")
		case t.kind == hexNumber:
			a, _ := parseAddress(t.text)
			s.literals[a.String()] = true
		case t.kind == textLiteral:
			s.literals[t.text] = true
			if s.tokens.at(i-1).is("(", ",") && s.tokens.at(i+1).is(")", ",") {
				if err := checkArgument(t); err != nil {
					return s, invalid("%w", err)
				}
			}
		}
	}
	return s, checkSyntax(s)
}

func checkArgument(t token) (err error) {
	_, isFunction := functions[t.call]
	if !isFunction && !listings[t.call].ofObject {
		return nil
	}
	if t.argument == 0 {
		_, err = expr.Parse(t.text)
	} else {
		_, err = expr.ParseSteps(t.text)
	}
	return err
}

// quoteClasses makes one name of java.util.HashMap or byte[] in a list of tables, where a shell has often taken the quotes.
func quoteClasses(ts tokens) tokens {
	for i := 1; i < len(ts); i++ {
		if !ts[i].inFrom || !ts[i-1].is("from", "join", ",") || ts.at(i-2).is("distinct") || ts[i].kind != word {
			continue
		}
		end := i + 1
		for ts.at(end).is(".") && ts.at(end+1).kind == word {
			end += 2
		}
		for ts.at(end).is("[]") {
			end++
		}
		name := strings.TrimSpace(ts[i:end].String())
		ts = slices.Replace(ts, i, end, token{kind: quotedName, space: " ", sql: quote(name, `"`), text: name})
	}
	return ts
}

// spells reports whether the statement has a name in just this case.
func (s Statement) spells(name string) bool {
	return slices.ContainsFunc(s.tokens, func(t token) bool { return t.isName() && t.text == name })
}

// needsHolders reports whether the statement may ask what keeps an object alive.
func (s Statement) needsHolders() bool {
	return slices.ContainsFunc(s.tokens, func(t token) bool {
		return t.isName() && strings.EqualFold(t.text, retainedColumn) || functions[t.call].needsHolders
	})
}

// framePart finds the end of "in run()" and the start of "frame[3]", which a statement may put together from parts.
var framePart = regexp.MustCompile(`\(\s*\)|frame\s*\[`)

// mayNeedFrames reports whether the statement lists frames, or has an expression that may start at a local.
func (s Statement) mayNeedFrames() bool {
	return slices.ContainsFunc(s.tokens, func(t token) bool {
		return t.call == "frames" || t.call == "locals" || t.kind == textLiteral && framePart.MatchString(t.text)
	})
}

// withAddresses returns the SQL for the engine, to which an address is a text in one spelling.
// Where 0x7ff8a1230 is compared, it matches both that text and what it would match as it stands.
func (s Statement) withAddresses(isObject func(target.Address) bool) string {
	ts := s.tokens.withTimeOrder()
	for i, t := range s.tokens {
		a, isAddress := parseAddress(t.text)
		if !isAddress || t.kind != hexNumber && t.kind != textLiteral {
			continue
		}
		before, after, text := ts.at(i-1), ts.at(i+1), quote(a.String(), "'")
		switch {
		case t.sql == text, after.kind == symbol && !after.is(")", ",", "=", "==", "!=", "<>"):
		case before.is("<", "<=", ">", ">=") && ts.at(i-2).text == addressColumn:
			ts[i].sql = text
		case !isObject(a):
		case before.is("=", "=="):
			ts[i-1].sql, ts[i].sql = " IN ", "("+t.sql+", "+text+")"
		case before.is("!=", "<>"):
			ts[i-1].sql, ts[i].sql = " NOT IN ", "("+t.sql+", "+text+")"
		case t.call == "in" && before.is("(", ",") && after.is(")", ","):
			ts[i].sql += ", " + text
		case t.kind == hexNumber && (before.is("(", ",") || before.kind == word && !before.is("between") && !ts.at(i-3).is("between")):
			ts[i].sql = text
		}
	}
	return ts.String()
}

// parseAddress takes each form in which an address is printed.
func parseAddress(text string) (target.Address, bool) {
	digits, isHex := strings.CutPrefix(strings.ToLower(expr.BareAddress(text)), "0x")
	n, err := strconv.ParseUint(digits, 16, 64)
	return target.Address(n), isHex && err == nil
}

// cellAddress takes only the form that a cell has.
func cellAddress(text string) (target.Address, bool) {
	digits, isHex := strings.CutPrefix(text, "0x")
	if !isHex {
		return 0, false
	}
	n, err := strconv.ParseUint(digits, 16, 64)
	return target.Address(n), err == nil && target.Address(n).String() == text
}
