package expr

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/target"
)

// maxSearched bounds the entries that are read to find a key: in a JVM that is stopped, and for a path, which must work there too.
const maxSearched = 1 << 18

// lookUp moves to the value that a map has for a key.
func (p *place) lookUp(step Step) error {
	o, key := p.Object, step.Key
	if step.isIndex() {
		key.Text = strconv.Itoa(step.Index)
	}
	nodes := maxSearched
	if p.heap.IsCopy() {
		nodes = maxListWalkInCopy
	}
	found, err := collections.NewFinder(p.heap, nodes, len(key.Text)).Find(o, key)
	switch {
	case errors.Is(err, collections.ErrTooLarge) && !p.heap.IsCopy():
		return fmt.Errorf("%w: search a snapshot instead", err)
	case err != nil:
		return err
	case len(found) == 0:
		return noSuch("the %s has no such key%s", o.Class.Name, someKeys(p.heap, o))
	case len(found) > 1:
		var choices []string
		for _, m := range found[:min(len(found), maxChoices)] {
			if m.Key.Type == found[0].Key.Type && m.Key.Type == found[1].Key.Type {
				m.Key = collections.Key{Type: collections.ObjectKey, Text: m.Entry.Key.String()}
			}
			choices = append(choices, Step{Key: m.Key}.String())
		}
		return target.Errorf(heap.ErrAmbiguous, "%d keys of the %s look like that: give one such as %s", len(found), o.Class.Name, strings.Join(choices, " or "))
	}
	return p.enter("Ljava/lang/Object;", p.heap.At(found[0].Value))
}

const maxChoices = 3

// someKeys shows how the keys of a map are written.
func someKeys(h *heap.Heap, o heap.Object) string {
	const maxNodes = 1000
	c, _ := collections.NewReader(h, maxNodes).Read(o, 0, maxChoices)
	if c == nil || len(c.Entries) == 0 {
		return ""
	}
	var steps []string
	for _, e := range c.Entries {
		key, written := NewKeys(h).finder.KeyAt(e.Key)
		if !written {
			key = collections.Key{Type: collections.ObjectKey, Text: e.Key.String()}
		}
		steps = append(steps, Step{Key: shortest(key)}.String())
	}
	return "; it has " + strconv.Itoa(c.Length) + ", such as " + strings.Join(steps, ", ")
}

// shortest leaves out the type of a key that would show as a cast.
func shortest(k collections.Key) collections.Key {
	if k.Type != collections.StringKey && k.Type != collections.CharacterKey && k.Type != collections.ObjectKey {
		k.Type = collections.AnyKey
	}
	return k
}

// Keys writes the steps into maps. It is for one goroutine.
type Keys struct{ finder *collections.Finder }

// NewKeys gives up on a key that is too long to read in a path, and on a large map that cannot be searched without reading it all.
func NewKeys(h *heap.Heap) Keys {
	const maxText = 100
	return Keys{collections.NewFinder(h, maxSearched, maxText)}
}

// Step returns the shortest step that leads from a map to the value of an entry, and to no other.
func (k Keys) Step(from heap.Object, entry collections.Entry) (text string, found bool) {
	key, written := k.finder.KeyAt(entry.Key)
	if !written {
		return "", false
	}
	for _, key := range []collections.Key{shortest(key), key} {
		// An enum's name in another language may be anything.
		text = Step{Key: key}.String()
		if step, rest, problem := cutBrackets(text[1:]); problem != "" || rest != "" || step.String() != text {
			continue
		}
		if matches, _ := k.finder.Find(from, key); len(matches) == 1 && matches[0].Entry == entry {
			return text, true
		}
	}
	return "", false
}
