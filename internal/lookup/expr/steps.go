package expr

import (
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// Steps lead on from an object.
type Steps []Step

// String returns the text that ParseSteps turns back into s.
func (s Steps) String() string { return Expr{Steps: s}.String() }

// ParseSteps reads steps such as cart.items[0], with or without a dot in front.
func ParseSteps(text string) (Steps, error) {
	rest := strings.TrimSpace(text)
	if rest != "" && rest[0] != '.' && rest[0] != '[' {
		rest = "." + rest
	}
	steps, problem := parseSteps(rest)
	if problem != "" {
		return nil, target.Errorf(ErrSyntax, "cannot read the steps %q: %s", text, problem)
	}
	return steps, nil
}

// ParseStepsList is ParseSteps for a list with commas. One inside a key belongs to the key.
func ParseStepsList(text string) (list []Steps, err error) {
	unread := ""
	for part := range strings.SplitSeq(text, ",") {
		var steps Steps
		if steps, err = ParseSteps(unread + part); err != nil {
			unread += part + ","
		} else if unread = ""; len(steps) > 0 {
			list = append(list, steps)
		}
	}
	return list, err
}
