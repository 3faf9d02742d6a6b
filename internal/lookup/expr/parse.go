// Package expr parses and evaluates the expressions that name a value in a JVM: an address, a thread or
// a static field, then any steps, as in com.acme.Config.INSTANCE.pools["main"].workers[3].name.
//
// Two Java keywords, which no field can be called, are steps too. Config.class is the Class
// object, and x.super.name is the field name that a field of x's own class hides.
package expr

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/target"
)

// ErrSyntax means that a text is no expression.
var ErrSyntax = errors.New("bad expression")

// Expr is a parsed expression. Without an Address or a Thread, its first steps spell a class name; only the
// loaded classes can tell how many do.
type Expr struct {
	Address    target.Address
	HasAddress bool
	// Proved is set by a caller who knows that an object starts at the Address. That saves the walk that would show it.
	Proved bool
	// Thread is a thread's name. Beside an Address it is only a label.
	Thread    string
	HasThread bool
	// Frame, if set, is one of that thread's. The first step then names a local.
	Frame *Frame
	// Loader, unless empty, picks among classes of one name.
	Loader string
	Steps  []Step
}

// Step is .Field, [Key] or, where both are empty, [Index]. In a map, an Index is a key too.
type Step struct {
	Field string
	Key   collections.Key
	Index int
}

func (s Step) isIndex() bool { return s == Step{Index: s.Index} }

func (s Step) String() string {
	switch {
	case s.Field != "":
		return "." + s.Field
	case s.isIndex():
		return "[" + strconv.Itoa(s.Index) + "]"
	}
	return "[" + keyText(s.Key) + "]"
}

func keyText(k collections.Key) string {
	switch k.Type {
	case collections.AnyKey, collections.NullKey:
		return k.Text
	case collections.StringKey:
		return Quote(k.Text)
	case collections.CharacterKey:
		return quote(k.Text, '\'')
	case collections.ObjectKey:
		return "@" + k.Text
	default:
		return "(" + string(k.Type) + ")" + k.Text
	}
}

// String returns the text that Parse turns back into e.
func (e Expr) String() string {
	var steps strings.Builder
	if e.Frame != nil {
		steps.WriteString(" " + e.Frame.String())
	}
	for _, step := range e.Steps {
		steps.WriteString(step.String())
	}
	switch {
	case e.HasThread && e.HasAddress:
		return "thread " + Quote(e.Thread) + "@" + e.Address.String() + steps.String()
	case e.HasThread:
		return "thread " + Quote(e.Thread) + steps.String()
	case e.HasAddress:
		return e.Address.String() + steps.String()
	case e.Loader != "":
		return "(" + e.Loader + ") " + strings.TrimPrefix(steps.String(), ".")
	}
	return strings.TrimPrefix(steps.String(), ".")
}

// Parse reads an expression. Spaces between its parts are ignored.
func Parse(text string) (Expr, error) {
	e, problem := parse(strings.TrimSpace(text))
	if problem != "" {
		return Expr{}, target.Errorf(ErrSyntax, "cannot read the expression %q: %s", text, problem)
	}
	return e, nil
}

var (
	threadWord  = regexp.MustCompile(`^thread(\s*["']|\s+[^\s.\[@])`)
	loaderFirst = regexp.MustCompile(`^\(([^()]+)\)`)
	// inWords finds what only the paths have that start in a frame or in another root, or are shortened.
	inWords      = regexp.MustCompile(`^(in\s|,|→|…)|^[\pL']+(\s[\pL']+)*($|\s*→)`)
	identityHash = regexp.MustCompile(`@[[:xdigit:]]{1,8}$`)
)

func parse(text string) (e Expr, problem string) {
	rest, problem := e.cutRoot(strings.TrimPrefix(text, "static field "))
	if e.HasThread || e.HasAddress {
		e.Frame, rest = cutFrame(rest)
	}
	if problem == "" {
		e.Steps, problem = parseSteps(rest)
	}
	return e, problem
}

func parseSteps(rest string) (steps Steps, problem string) {
	for rest != "" && problem == "" {
		var step Step
		switch rest[0] {
		case '.':
			if step.Field, rest = cutName(rest[1:]); step.Field == "" {
				return nil, "a name must follow each dot"
			} else if isUnnamed(step.Field) {
				return nil, giveAddress
			}
		case '[':
			step, rest, problem = cutBrackets(strings.TrimSpace(rest[1:]))
		case '(':
			return nil, "methods cannot be called, since jsa only reads memory; name a field"
		default:
			problem = "expected .field or [index] before " + strconv.Quote(rest)
			if inWords.MatchString(rest) {
				problem += "; " + giveAddress
			}
		}
		steps = append(steps, step)
	}
	return steps, problem
}

const giveAddress = "for a path that has words or … in it, give the address that is printed with it"

// isUnnamed reports whether a name starts one of the links that Java cannot name.
func isUnnamed(name string) bool {
	return name == "<class>" || name == "<frame>" || name == "<loader" || name == "<offset"
}

// cutRoot leaves the name of a class in the rest, as steps.
func (e *Expr) cutRoot(text string) (rest, problem string) {
	if e.Address, rest, e.HasAddress = cutAddress(text); e.HasAddress {
		return rest, ""
	}
	e.Address = 0
	if threadWord.MatchString(text) {
		return e.cutThread(strings.TrimSpace(strings.TrimPrefix(text, "thread")))
	}
	if match := loaderFirst.FindStringSubmatch(text); match != nil {
		e.Loader, text = strings.TrimSpace(match[1]), strings.TrimSpace(text[len(match[0]):])
	}
	root, rest := cutName(text)
	switch {
	case root == "":
		return "", `it must begin with an address, a class or a thread, as in 0x7ff8a1230, com.acme.Config.INSTANCE or thread "main"`
	case identityHash.MatchString(text):
		return "", "what Java prints after an @ is a hash code, and no address"
	case root[0] < '0' || root[0] > '9':
		return "." + text, ""
	}
	address, err := parseNumber(root)
	if err != nil {
		return "", strconv.Quote(root) + " is no address; write it as in 0x7ff8a1230"
	}
	*e = Expr{Address: target.Address(address), HasAddress: true}
	return rest, ""
}

func (e *Expr) cutThread(text string) (rest, problem string) {
	if e.HasThread = true; !isQuoted(text) {
		// A shell has taken the quotes.
		e.Thread, rest = cutName(strings.ToValidUTF8(text, "\ufffd"))
		return rest, ""
	}
	var closed bool
	if e.Thread, rest, closed = cutQuoted(text); !closed {
		return "", "a quote is not closed"
	}
	if a, after, found := cutAddress(rest); found && rest[0] == '@' {
		e.Address, e.HasAddress, rest = a, true, after
	}
	return rest, ""
}

var cast = regexp.MustCompile(`^\(\s*(?:java\.lang\.)?(\w+)\s*\)\s*`)

// cutBrackets takes what follows a [, up to and with its ].
func cutBrackets(text string) (step Step, rest, problem string) {
	key := &step.Key
	if match := cast.FindStringSubmatch(text); match != nil {
		if key.Type, text = collections.KeyType(match[1]), text[len(match[0]):]; !key.Type.IsValue() {
			return step, "", "the type of a key is String, Enum or a box such as Long, not " + match[1]
		}
	}
	var closed bool
	if isQuoted(text) {
		if key.Type = collections.StringKey; text[0] == '\'' {
			key.Type = collections.CharacterKey
		}
		if key.Text, rest, closed = cutQuoted(text); !closed {
			return step, "", "a quote is not closed"
		}
		if rest, closed = strings.CutPrefix(rest, "]"); !closed {
			return step, "", `a ] must follow the key; write a quote inside it as \"`
		}
		return step, strings.TrimSpace(rest), ""
	}
	if key.Text, rest, closed = strings.Cut(text, "]"); !closed {
		return step, "", "a [ is not closed"
	}
	key.Text, rest = strings.ToValidUTF8(strings.TrimSpace(key.Text), "\ufffd"), strings.TrimSpace(rest)
	switch index, err := parseNumber(key.Text); {
	case key.Text == "" || key.Text == "*":
		return step, "", `[` + key.Text + `] needs an index or a key, as in [3] or ["name"]`
	case key.Type != collections.AnyKey:
	case err == nil && index <= math.MaxInt32:
		step = Step{Index: int(index)}
	case BareAddress(key.Text) != key.Text:
		*key = collections.Key{Type: collections.ObjectKey, Text: BareAddress(key.Text)}
	}
	return step, rest, ""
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
