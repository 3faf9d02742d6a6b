package render

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe returns text that a terminal shows as it is, on one line. Control characters, those
// that reorder text, and bytes that are not UTF-8 become escapes such as \n, \u001b and \xff.
func Safe(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, steersTerminal) {
		return text
	}
	var safe strings.Builder
	for len(text) > 0 {
		r, n := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && n == 1:
			fmt.Fprintf(&safe, `\x%02x`, text[0])
		case shortEscapes[r] != "":
			safe.WriteString(shortEscapes[r])
		case steersTerminal(r):
			fmt.Fprintf(&safe, `\u%04x`, r)
		default:
			safe.WriteRune(r)
		}
		text = text[n:]
	}
	return safe.String()
}

var shortEscapes = map[rune]string{'\n': `\n`, '\r': `\r`, '\t': `\t`}

func steersTerminal(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
