package classname

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/target"
)

// Lookup lists the loaded classes, finds those of this name, and picks by loader unless that is "".
func (n Name) Lookup(h *heap.Heap, loader string) ([]*heap.Class, error) {
	classes, err := h.Classes()
	if err != nil {
		return nil, err
	}
	if classes, err = n.Find(classes); err != nil {
		return nil, err
	}
	return pick(h, classes, loader)
}

// pick keeps those of the classes that Find returned whose loader has this id, name, class or address.
// With "" it keeps all, and reads nothing; otherwise it needs a stop outside a collection.
func pick(h *heap.Heap, classes []*heap.Class, loader string) ([]*heap.Class, error) {
	if loader = strings.TrimSpace(loader); loader == "" {
		return classes, nil
	}
	var picked []*heap.Class
	var others []string
	for _, c := range classes {
		l, err := h.LoaderOf(c)
		if err != nil {
			return nil, fmt.Errorf("cannot pick by loader: %w", err)
		}
		if loaderFits(l, loader) {
			picked = append(picked, c)
		}
		others = append(others, offerLoader(l))
	}
	if len(picked) == 0 {
		return nil, target.Errorf(heap.ErrNoSuch, "no loader %q defines %s: it is defined by %s", loader, classes[0].SourceName(), list(others))
	}
	return picked, nil
}

// PickOne is pick for a caller that needs a single class. Several are a heap.ErrAmbiguous.
func PickOne(h *heap.Heap, classes []*heap.Class, loader string) (*heap.Class, error) {
	classes, err := pick(h, classes, loader)
	if err != nil {
		return nil, err
	}
	if len(classes) == 1 {
		return classes[0], nil
	}
	loaders := make([]string, len(classes))
	for i, c := range classes {
		l, err := h.LoaderOf(c)
		if err != nil {
			return nil, err
		}
		loaders[i] = offerLoader(l)
	}
	return nil, target.Errorf(heap.ErrAmbiguous, "%d loaders define %s: %s: %w", len(classes), classes[0].SourceName(), list(loaders), remedy.PickLoader)
}

// DescribeLoader names a loader in words of which pick takes each, and the whole.
func DescribeLoader(l heap.Loader) string {
	if l.Address == 0 {
		return l.Name
	}
	return fmt.Sprintf("%s@%v", cmp.Or(l.Name, l.Class), l.Address)
}

// offerLoader adds the id, since the address may have changed by the time that it is typed.
func offerLoader(l heap.Loader) string {
	if l.Address == 0 || l.ID == 0 {
		return DescribeLoader(l)
	}
	return fmt.Sprintf("%s (id %v)", DescribeLoader(l), l.ID)
}

// loaderAliases is keyed by a loader's class. Before JDK 9 the built-in loaders have no names.
var loaderAliases = map[string][]string{
	"":                                 {"boot", "null"},
	"sun.misc.Launcher$AppClassLoader": {"app"},
	"sun.misc.Launcher$ExtClassLoader": {"ext", "platform"},
}

func loaderFits(l heap.Loader, typed string) bool {
	// Beside an address or an id the name does not count, since a terminal or a report may have changed it.
	bare := strings.Trim(typed[strings.LastIndexAny(typed, "@ ")+1:], "<>()")
	if digits, isHex := strings.CutPrefix(strings.ToLower(bare), "0x"); isHex {
		if address, err := strconv.ParseUint(digits, 16, 64); err == nil && (target.Address(address) == l.Address || l.ID != 0 && target.Address(address) == l.ID) {
			return true
		}
	}
	return typed == l.Name || fitOf(l.Class, typed) != noFit || slices.Contains(loaderAliases[l.Class], typed)
}
