package native

import "github.com/ianlancetaylor/demangle"

// Demangle gives a symbol its name in the source. Templates can make that of any length, so a long one is cut and ends in "…".
func Demangle(symbol string, options ...demangle.Option) string {
	const maxLengthBits = 12
	name := demangle.Filter(symbol, append(options, demangle.MaxLength(maxLengthBits))...)
	if name != symbol && len(name) == 1<<maxLengthBits {
		name += "…"
	}
	return name
}
