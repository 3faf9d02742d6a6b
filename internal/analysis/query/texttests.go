package query

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// textTest is a comparison with a text that is no number. Every number is less than that, so it is a slip if the term gives only numbers.
type textTest struct {
	term string
	// other is a literal, or the name of a function that gives a time.
	other              token
	sawNumber, sawText bool
}

// textTests go by a column's name in lower case, or by getKey.
type textTests map[string]*textTest

// getKey stands for the calls of get that end in an argument.
func getKey(last string) string { return "get(… " + quote(last, "'") + ")" }

func (ts tokens) textTests() textTests {
	found := textTests{}
	for c := range ts.comparisons() {
		term, other := ts.at(c.term), ts.at(c.other)
		if other.is("date", "datetime") && ts.at(c.other+1).is("(") {
			other.sql = other.text + "(…)"
		} else if !other.isWords() {
			continue
		}
		switch last := ts.at(c.term - 1); {
		case term.is(")") && term.call == "get" && last.kind == textLiteral:
			found[getKey(last.text)] = &textTest{term: getKey(last.text), other: other}
		case term.isName() && !last.is("|") && !ts.isAlias(term.text):
			found[strings.ToLower(term.text)] = &textTest{term: term.text, other: other}
		}
	}
	return found
}

// isWords holds for a text that SQL takes for neither a number nor an address.
func (t token) isWords() bool {
	_, isAddress := parseAddress(t.text)
	_, err := strconv.ParseFloat(strings.TrimSpace(t.text), 64)
	return t.kind == textLiteral && !isAddress && err != nil
}

func (ts tokens) isAlias(name string) bool {
	for i, t := range ts {
		if t.isName() && strings.EqualFold(t.text, name) && ts.at(i-1).is("as") {
			return true
		}
	}
	return false
}

func (t *textTest) see(cell Cell) {
	if t != nil {
		t.sawNumber = t.sawNumber || cell.Kind == Integer || cell.Kind == Real
		t.sawText = t.sawText || cell.Kind == Text
	}
}

func (e *engine) warnOfTextTests() {
	for _, key := range slices.Sorted(maps.Keys(e.textTests)) {
		if t := e.textTests[key]; t.sawNumber && !t.sawText {
			e.heap.Warn(fmt.Sprintf("%s has only numbers, which do not compare with the text %s%s", t.term, t.other.sql, t.advice()))
		}
	}
}

func (t *textTest) advice() string {
	switch word := strings.ToLower(t.other.text); {
	case t.other.kind != textLiteral:
		return ": for milliseconds, write unixepoch(…) * 1000"
	case word == "true", word == "false":
		return ": for a boolean, write " + word + " without quotes"
	case startsWithDate(word):
		return ": for milliseconds, write unixepoch(" + t.other.sql + ") * 1000"
	}
	return ""
}
