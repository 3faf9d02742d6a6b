package expr

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var shortEscapes = map[rune]string{'\n': `\n`, '\r': `\r`, '\t': `\t`, '\\': `\\`}

// Quote writes a text as Java would, with nothing in it that a terminal would not show.
func Quote(text string) string { return quote(text, '"') }

func quote(text string, mark rune) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == mark:
			b.WriteString(`\` + string(r))
		case shortEscapes[r] != "":
			b.WriteString(shortEscapes[r])
		case strconv.IsPrint(r):
			b.WriteRune(r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&b, `\u%04x`, unit)
			}
		}
	}
	return string(mark) + b.String() + string(mark)
}

func isQuoted(text string) bool { return strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'") }

// cutQuoted undoes quote at the start of a text. A backslash that starts no escape stands for itself, as it does in a thread dump.
func cutQuoted(text string) (inside, rest string, closed bool) {
	const unitEscape = len(`\u0000`)
	var units []uint16
	for mark, rest := text[0], text[1:]; rest != ""; {
		if rest[0] == mark {
			return string(utf16.Decode(units)), strings.TrimSpace(rest[1:]), true
		}
		// Go has no escapes for the halves of a surrogate pair.
		if strings.HasPrefix(rest, `\u`) && len(rest) >= unitEscape {
			if unit, err := strconv.ParseUint(rest[2:unitEscape], 16, 16); err == nil {
				units, rest = append(units, uint16(unit)), rest[unitEscape:]
				continue
			}
		}
		r, _, tail, err := strconv.UnquoteChar(rest, mark)
		if err != nil {
			var size int
			r, size = utf8.DecodeRuneInString(rest)
			tail = rest[size:]
		}
		units, rest = utf16.AppendRune(units, r), tail
	}
	return "", "", false
}
