package query

import (
	"regexp"
	"strings"
	"sync"
)

type tokenKind int

// The kinds are in the order of the groups in tokenPattern.
const (
	blank tokenKind = iota
	textLiteral
	quotedName
	hexNumber
	word
	symbol
)

// tokenPattern tells only what is quoted from what is not. The engine does the parsing.
// A word processor's quotes count as quotes where they open one, and as text within plain ones.
var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)([\s\p{Zs}\x{feff}\x{200b}]+|--[^\n]*|/\*.*?(?:\*/|$))` +
		`|('(?:[^']|'')*'|[‘’][^‘’']*[‘’'])` +
		`|("(?:[^"]|"")*"|[“”„][^“”"]*[“”"]|` + "`[^`]*`" + `|\[[^\]]+\])` +
		`|(0[xX][[:xdigit:]]+\b)` +
		`|([\pL\pN_$]+)` +
		`|(==|!=|<>|<=|>=|\[\]|.)`)
})

// token is a piece of SQL, with the space before it.
type token struct {
	kind tokenKind
	// sql is how it is written, and text what it says without its quotes.
	space, sql, text string
	// call is the word before the innermost open parenthesis, in lower case, and argument counts the commas since.
	call     string
	argument int
	// inFrom is set in a list of tables, but not within its parentheses.
	inFrom bool
}

func (t token) is(words ...string) bool {
	for _, w := range words {
		if (t.kind == word || t.kind == symbol) && strings.EqualFold(t.text, w) {
			return true
		}
	}
	return false
}

func (t token) isName() bool { return t.kind == word || t.kind == quotedName }

func (t token) isNumber() bool { return t.kind == word && '0' <= t.text[0] && t.text[0] <= '9' }

func (t token) isOrdering() bool { return t.is("<", "<=", ">", ">=", "between") }

type tokens []token

// at gives a blank beyond either end.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// closing finds the end of a parenthesis, or else of the statement.
func (ts tokens) closing(open int) int {
	for i, depth := open, 0; i < len(ts); i++ {
		if ts[i].is("(") {
			depth++
		} else if ts[i].is(")") {
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return len(ts) - 1
}

func (ts tokens) String() string {
	var sql strings.Builder
	for _, t := range ts {
		sql.WriteString(t.space + t.sql)
	}
	return sql.String()
}

func tokenize(sql string) (ts tokens) {
	var space string
	open := tokens{{}}
	for _, groups := range tokenPattern().FindAllStringSubmatch(sql, -1) {
		inner := &open[len(open)-1]
		t := token{space: space, sql: groups[0], text: groups[0], call: inner.call, argument: inner.argument, inFrom: inner.inFrom}
		for groups[t.kind+1] == "" {
			t.kind++
		}
		switch {
		case t.kind == blank:
			space = " "
			continue
		case t.kind == textLiteral:
			t.requote("'")
		case t.kind == quotedName:
			t.requote(`"`)
		case t.is("("):
			open = append(open, token{call: strings.ToLower(ts.at(len(ts) - 1).text)})
		case t.is(")") && len(open) > 1:
			open = open[:len(open)-1]
		case t.is(","):
			inner.argument++
		case t.is("from") && !ts.at(len(ts)-1).is("distinct"):
			inner.inFrom = true
		case t.is("select", "values", "where", "by", "window", "limit"):
			inner.inFrom = false
		}
		ts, space = append(ts, t), ""
	}
	return ts
}

func (t *token) requote(mark string) {
	runes := []rune(t.sql)
	t.text = strings.ReplaceAll(string(runes[1:len(runes)-1]), mark+mark, mark)
	t.sql = quote(t.text, mark)
}

func quote(text, mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }
