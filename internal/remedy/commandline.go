package remedy

import (
	"regexp"
	"strings"
)

// CommandLine quotes words for a POSIX shell.
func CommandLine(words []string) string {
	plainWord, quoted := regexp.MustCompile(`^[\w./:@%+=,-]+$`), make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
