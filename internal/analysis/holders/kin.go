package holders

import (
	"cmp"
	"regexp"

	"github.com/jsa-tools/jsa/heap"
)

// serialNumber matches what tells apart the classes that are generated from one pattern: proxies, lambdas and other hidden classes.
var serialNumber = regexp.MustCompile(`(?i)(proxy|accessor)\d+|\$\$.*|/.*`)

// kinOf lets one class stand for all that differ only in their loaders or serial numbers, by class number. When loaders leak,
// each has classes of its own, and would otherwise have a path of its own.
func kinOf(g *heap.Holding) []*heap.Class {
	kin, byName := make([]*heap.Class, len(g.Tallies())), map[string]*heap.Class{}
	for i, tally := range g.Tallies() {
		if kin[i] = tally.Class; g.Lasts(tally.Class) {
			continue
		}
		name := serialNumber.ReplaceAllString(tally.Class.Name, "$1*")
		kin[i] = cmp.Or(byName[name], tally.Class)
		byName[name] = kin[i]
	}
	return kin
}
