package holders

import (
	"regexp"

	"github.com/jsa-tools/jsa/heap"
)

// serialNumber matches what tells apart the classes that are generated from one pattern: proxies, lambdas and other hidden classes.
var serialNumber = regexp.MustCompile(`(?i)(proxy|accessor)\d+|\$\$.*|/.*`)

// kin lets one class stand for all that differ only in their loaders or serial numbers. When loaders leak,
// each has classes of its own, and would otherwise have a path of its own.
type kin struct {
	graph   *heap.Holding
	byClass map[*heap.Class]*heap.Class
	byName  map[string]*heap.Class
}

func (k kin) of(c *heap.Class) *heap.Class {
	if c == nil || k.graph.Lasts(c) {
		return c
	}
	if k.byClass[c] == nil {
		name := serialNumber.ReplaceAllString(c.Name, "$1*")
		if k.byName[name] == nil {
			k.byName[name] = c
		}
		k.byClass[c] = k.byName[name]
	}
	return k.byClass[c]
}
