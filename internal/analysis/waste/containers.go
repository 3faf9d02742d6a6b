package waste

import (
	"regexp"
	"strings"

	"github.com/jsa-tools/jsa/heap"
)

// jdkContainers is the JDK's classes that only wrap what they are given: text, numbers, buffers, references and collections.
var jdkContainers = regexp.MustCompile(`^java\.(lang\.(String|AbstractStringBuilder|StringBuffer|ThreadLocal\$.*|ref\.\w+)|math\.\w+|nio\.\w+Buffer` +
	`|util\.(concurrent\.(atomic\.)?)?[^.]+)$`)

// containers tells the classes whose fields say nothing about whose waste it is. It holds the names of the libraries' own collections.
type containers map[string]bool

func findContainers(ix *heap.Index) containers {
	found := containers{}
	for _, tally := range ix.Tallies() {
		base := tally.Class
		for base != nil && !strings.HasPrefix(base.Name, "java.") {
			base = base.Super
		}
		// A subclass of a collection that works as it is, such as ArrayList, has its fields for something else.
		if base != nil && strings.HasPrefix(base.Name, "java.util.Abstract") {
			found[tally.Class.Name] = true
		}
	}
	return found
}

// has takes the classes that are nested in a collection for its nodes and segments.
func (c containers) has(class *heap.Class) bool {
	outermost, _, _ := strings.Cut(class.Name, "$")
	return c[class.Name] || c[outermost] || jdkContainers.MatchString(class.Name)
}
