// Package shell reads the lines of `jsa shell`, from a terminal or a script, and splits them into words.
package shell

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escapable is what people put a backslash before, for bash. Any other backslash is part of a path on Windows.
const escapable = `$[]()*?"' #`

// word is an argument, and where in its line it lies.
type word struct {
	text       string
	start, end int
}

// Split cuts a line into the arguments of a command. Quotes group as in sh and nothing is expanded, so a line works as it was
// typed for bash, or with no quoting at all. The quotes of MAP["key"] and thread "NAME" are part of the expression, and stay.
func Split(line string) (args []string, err error) {
	if strings.ContainsRune(line, 0) {
		return nil, errors.New("the line is not text in UTF-8: if it is in UTF-16, convert it")
	}
	words, open := scan(line)
	if open != 0 {
		return nil, fmt.Errorf("a %c is not closed", open)
	}
	for _, w := range words {
		if raw := line[w.start:w.end]; raw[0] == '|' || raw[0] == '>' {
			return nil, fmt.Errorf("the shell starts no program and has no %c: use --top or -o, or pipe commands into 'jsa shell' and filter what that prints", raw[0])
		}
		args = append(args, w.text)
	}
	return withAddressesJoined(withoutProgram(args)), nil
}

// beforeQuery matches a pasted prompt, and the command query with its flags.
var beforeQuery = regexp.MustCompile(`^\s*(?:jsa>?\s+)?(?:query\s+((?:--[a-z-]+(?:=\S+)?\s+)*))?`)

// SplitOrQuery is Split, but SQL takes the rest of its line as it stands, with or without the command's name before it.
func SplitOrQuery(line string, isSQL func(string) bool) ([]string, error) {
	match := beforeQuery.FindStringSubmatch(line)
	if sql := line[len(match[0]):]; isSQL(sql) {
		return slices.Concat([]string{"query"}, strings.Fields(match[1]), []string{"--", sql}), nil
	}
	return Split(line)
}

// withAddressesJoined makes one argument of CLASS @0x…, as inspect prints an object. A command, a flag or its value is no class.
func withAddressesJoined(args []string) []string {
	for i := len(args) - 1; i > 1; i-- {
		before := args[i-1]
		if strings.HasPrefix(args[i], "@0x") && className.MatchString(before) && args[i-2] != "--loader" {
			args = slices.Replace(args, i-1, i+1, before+" "+args[i])
		}
	}
	return args
}

var className = regexp.MustCompile(`^[\pL_$]`)

// withoutProgram drops the name that is typed out of habit, or the prompt that is pasted with a line.
func withoutProgram(args []string) []string {
	if len(args) > 0 && (args[0] == "jsa" || args[0] == strings.TrimSpace(prompt)) {
		return args[1:]
	}
	return args
}

// scan stops at a comment. open is the quote that the last word leaves open, or 0.
func scan(line string) (words []word, open byte) {
	for at := 0; ; {
		if at = len(line) - len(strings.TrimLeftFunc(line[at:], unicode.IsSpace)); at == len(line) || line[at] == '#' {
			return words, open
		}
		var w word
		w, open = scanWord(line, at)
		words, at = append(words, w), w.end
	}
}

func scanWord(line string, start int) (w word, open byte) {
	var text []byte
	// literal is set within the quotes of an expression.
	literal := false
	at := start
	for ; at < len(line); at++ {
		c, escapes := line[at], line[at] == '\\' && at+1 < len(line)
		switch r, _ := utf8.DecodeRuneInString(line[at:]); {
		case literal && escapes:
			text, at = append(text, c, line[at+1]), at+1
		case literal:
			if text = append(text, c); c == open {
				literal, open = false, 0
			}
		case escapes && open != '\'' && strings.IndexByte(escapable, line[at+1]) >= 0:
			text, at = append(text, line[at+1]), at+1
		case open != 0 && c == open:
			open = 0
		case open == 0 && (c == '"' || c == '\''):
			if open, literal = c, awaitsString(string(text)); literal {
				text = append(text, c)
			}
		case open == 0 && unicode.IsSpace(r) && !goesOn(string(text), line[at:]):
			return word{string(text), start, at}, 0
		default:
			text = append(text, c)
		}
	}
	return word{string(text), start, at}, open
}

func awaitsString(before string) bool { return strings.HasSuffix(before, "[") || isThread(before) }

// inParentheses matches up to the end of a loader before its class, or of the type before a key.
var inParentheses = regexp.MustCompile(`(^|^--under=|\[)\([^()]*\)?\s*$`)

// These match what a frame can follow, a frame, and the word before a frame's method.
var (
	wholeThread  = regexp.MustCompile(`(^|=)(thread\s*".*"(@0x\w+)?|0x\w+)\s*$`)
	frameNext    = regexp.MustCompile(`^\s+(in\s+[^\s(]+\(|frame\[)`)
	beforeMethod = regexp.MustCompile(`("|0x\w+)\s+in\s*$`)
)

// goesOn reports whether the space that starts rest lies within an expression, as in thread "NAME" and (LOADER) CLASS.
func goesOn(before, rest string) bool {
	return isThread(before) && strings.HasPrefix(strings.TrimLeft(rest, " \t"), `"`) || inParentheses.MatchString(before) ||
		wholeThread.MatchString(before) && frameNext.MatchString(rest) || beforeMethod.MatchString(before)
}

func isThread(text string) bool {
	text = strings.TrimRight(text, " \t")
	return text == "thread" || strings.HasSuffix(text, "=thread")
}
