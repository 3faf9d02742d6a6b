package suspects

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
)

// storage matches the classes and fields that are large by design: the indexes of jars and classes, the pages of
// an embedded database, and the buffers that a library allocates once.
var storage = regexp.MustCompile(`^(java\.util\.(zip\.ZipFile\$Source|jar\.(Manifest|Attributes))|java\.lang\.(ClassLoader|Class\$|Module)|jdk\.internal\.(loader|jimage|module)\.|` +
	`org\.apache\.(catalina\.(webresources|connector)|coyote|tomcat\.util\.(net|buf|http))\.|org\.h2\.mvstore\.|org\.apache\.derby\.impl\.services\.cache\.|com\.lmax\.disruptor\.|` +
	`org\.apache\.spark\.(storage|unsafe)\.memory\.)|\.netty\.buffer\.Pool|Loader\.(parallelLockMap|classes|resourceEntries)$`)

const (
	// A bound is an excuse once a collection has reached this part of it. One that is far off bounds nothing.
	nearLimit = 4
	// perThread is the most that a worker's buffers are likely to take.
	perThread = 256 << 10
)

// excuse says why a healthy JVM would have a pile. Only a collection has plumbing.
func (s *scene) excuse(p *pile, at site, plumbing []*node) Excuse {
	switch {
	case storage.MatchString(p.Field), storage.MatchString(p.Class), p.Field == "" && at.owner == heap.NoVertex && s.isOfJVM(at.held):
		return Storage
	case p.Limit > 0 && p.Count*nearLimit >= p.Limit*p.Owners && p.Owners < manyElements,
		slices.ContainsFunc(plumbing, func(n *node) bool { return n.role() == container && evicts(s.ObjectOf(n.biggest)) }):
		return Bounded
	case strings.Contains(p.Container, "Immutable") && p.Owners == 1 && p.Kind != Frame:
		return Immutable
	case !p.blocks && p.Count >= manyElements && p.Count <= s.threads && p.isSmallPerThread():
		return PerThread
	}
	return ""
}

// isSmallPerThread is for a pile that has an element for each thread.
func (p *pile) isSmallPerThread() bool {
	return int64(p.Retained) <= p.Count*perThread && (p.Kind != ThreadLocal || p.Count == p.Owners)
}

// isOfJVM holds for what the JVM itself keeps, such as the constants of classes.
func (s *scene) isOfJVM(v heap.Vertex) bool {
	parent := s.Parent(v)
	return !s.IsObject(parent) && (s.GroupOf(parent).Kind == "" || s.GroupOf(parent).Kind == heap.RootVM)
}

// evicts knows the usual LRU cache, whose bound is only in its code.
func evicts(o heap.Object) bool {
	byAccess, _ := o.Int("accessOrder")
	return byAccess != 0 && o.Class.Super.Extends("java.util.LinkedHashMap")
}

// limitFields are where caches, pools and queues keep their bounds.
var limitFields = []string{"maxWeight", "maximum", "maximumSize", "maxSize", "maxEntries", "maxCapacity", "limit"}

// limitOf returns the bound of a collection, or 0.
func (s *scene) limitOf(at site, plumbing []*node) int64 {
	var holders []heap.Vertex
	for _, n := range plumbing {
		if n.role() == container {
			holders = append(holders, n.biggest)
		}
	}
	// A class with a bare array is itself the collection.
	if at.owner != heap.NoVertex && plumbing[0].role() == array {
		holders = append(holders, at.owner)
	}
	for _, v := range holders {
		if limit := limitIn(s.ObjectOf(v)); limit > 0 {
			return limit
		}
	}
	return 0
}

func limitIn(o heap.Object) int64 {
	names := limitFields
	if strings.HasPrefix(o.Class.Name, "java.util.concurrent.Linked") {
		names = []string{"capacity"}
	}
	for _, name := range names {
		if !o.Has(name) {
			continue
		}
		if limit, err := o.Int(name); err == nil && limit > 0 && limit != math.MaxInt32 && limit < math.MaxInt64/2 {
			return limit
		}
	}
	return 0
}
