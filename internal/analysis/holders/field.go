package holders

import (
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
)

// fieldOf names the last field on the path to a vertex that is no inner part of an array or of one of the JDK's collections:
// "Shop.orders", or "Shop.orders[*]" for what is in it. It is empty where the path has none.
func (b builder) fieldOf(v heap.Vertex) string {
	path, _ := b.Tail(v, maxNamedSteps)
	inside := ""
	for i := len(path) - 1; i > 0 && b.IsObject(path[i-1]); i-- {
		owner := b.ObjectOf(path[i-1]).Class
		switch b.roles.of(owner) {
		case partRole, arrayRole, collectionRole, wrapperRole:
			inside = "[*]"
			continue
		}
		l := b.names.link(path[i-1], path[i])
		if l.static != nil {
			owner = l.static
		}
		if l.step == "" {
			break
		}
		return SimpleName(owner.SourceName()) + l.step[max(strings.LastIndexByte(l.step, '.'), 0):] + inside
	}
	return ""
}

// SimpleName leaves out a class's package. A hidden class's address has no dot.
func SimpleName(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }

// stepFrom returns what the path to a group's biggest adds to that of the member of the group above which dominates it.
// For many objects, each index and key is [*]. It is empty where the one path does not go on from the other.
func (b builder) stepFrom(above, g group, path Route) string {
	if !b.IsObject(above.biggest) {
		return ""
	}
	member, class := b.Dominator(g.biggest), b.ObjectOf(above.biggest).Class
	for range maxNamedSteps {
		if member == heap.NoVertex {
			break
		}
		if member == above.biggest || above.count > 1 && b.IsObject(member) && b.ObjectOf(member).Class == class {
			before := b.names.name(member).Path
			if n := len(before.Steps); before.Owner == path.Owner && n < len(path.Steps) && slices.Equal(before.Steps, path.Steps[:n]) {
				return joinSteps(path.Steps[n:], g.count > 1)
			}
			// Paths that are too long to spell out have no start in common.
			if slices.Contains(path.Steps, elided) && b.Parent(g.biggest) == member {
				return joinSteps(path.Steps[len(path.Steps)-1:], g.count > 1)
			}
			break
		}
		member = b.Dominator(member)
	}
	return ""
}

func joinSteps(steps []string, many bool) string {
	// The row above has the class that follows a root.
	steps = slices.DeleteFunc(slices.Clone(steps), func(step string) bool { return strings.HasPrefix(step, afterRoot) })
	for i, step := range steps {
		if many && strings.HasPrefix(step, "[") {
			steps[i] = "[*]"
		}
	}
	// A bucket's nodes repeat one step.
	return strings.TrimSpace(strings.Join(slices.CompactFunc(steps, func(a, b string) bool { return many && a == b && a != "[*]" }), ""))
}
