package expr

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

const hexNumber = `(0[xX][[:xdigit:]]+)`

// addressForms are the ways in which jsa prints an address. The words beside it are a class, a loader or a path, and change nothing.
var addressForms = []*regexp.Regexp{
	regexp.MustCompile(`^<` + hexNumber + `>(?:\s*\(a [^()]*\))?`),
	regexp.MustCompile(`^(?:[^"'(\[@](?:[^"\[]|\[\d*\])*?)?@\s*` + hexNumber + `\b`),
	regexp.MustCompile(`(?s)^.*\sat\s+` + hexNumber + `$`),
}

// cutAddress takes an address that has words or brackets with it from the start of a text.
func cutAddress(text string) (a target.Address, rest string, found bool) {
	for _, form := range addressForms {
		if match := form.FindStringSubmatch(text); match != nil {
			n, err := parseNumber(match[1])
			return target.Address(n), strings.TrimSpace(text[len(match[0]):]), err == nil
		}
	}
	return 0, text, false
}

// BareAddress reduces 0x7ff8a1230 in any of the forms in which it is printed to just that. Any other text stays as it is.
func BareAddress(text string) string {
	if a, rest, found := cutAddress(strings.TrimSpace(text)); found && rest == "" {
		return a.String()
	}
	return text
}

// parseNumber reads hex after 0x, and otherwise decimal: a leading zero does not mean octal.
func parseNumber(text string) (uint64, error) {
	if digits, hex := strings.CutPrefix(strings.ToLower(text), "0x"); hex {
		return strconv.ParseUint(digits, 16, 64)
	}
	return strconv.ParseUint(text, 10, 64)
}
