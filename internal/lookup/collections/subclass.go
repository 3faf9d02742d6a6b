package collections

import (
	"strings"

	"github.com/jsa-tools/jsa/heap"
)

// nearestKnown returns the nearest class, from c upward, that has a recipe. Only the JDK can
// define classes in java.*, so the name is proof enough.
func nearestKnown(c *heap.Class) (*heap.Class, recipe) {
	for ; c != nil; c = c.Super {
		if how, known := recipes[c.Name]; known {
			return c, how
		}
	}
	return nil, recipe{}
}

// contentMethods are those that say what a collection holds, with the start of their signatures.
var contentMethods = map[string]string{"size": "()", "iterator": "()", "listIterator": "(I)", "entrySet": "()", "keySet": "()", "values": "()"}

// Kotlin gives every subclass bridges from those to methods of these names, which are bridges too unless they are overridden.
var kotlinNames = map[string]string{"getSize": "size", "getEntries": "entrySet", "getKeys": "keySet", "getValues": "values"}

// overrides reports whether c, or a class between it and its superclass base, has its own idea of its
// size or its elements. The fields of base then say nothing about them.
func overrides(c, base *heap.Class) (bool, error) {
	// The JDK's wrappers override only to lock, to check or to forbid.
	for ; c != nil && c != base && !strings.HasPrefix(c.Name, wrappers); c = c.Super {
		methods, err := c.Methods()
		if err != nil {
			return false, err
		}
		declared, bridged := map[string]bool{}, map[string]bool{}
		for _, m := range methods {
			if start, matters := contentMethods[m.Name]; !matters || !strings.HasPrefix(m.Signature, start) {
				declared[m.Name] = declared[m.Name] || m.Access&heap.AccessBridge == 0
			} else if m.Access&heap.AccessBridge == 0 {
				return true, nil
			} else {
				bridged[m.Name] = true
			}
		}
		for kotlin, java := range kotlinNames {
			if declared[kotlin] && bridged[java] {
				return true, nil
			}
		}
	}
	return false, nil
}

// NeedsMethods reports whether it takes the methods of a class to tell if it can be read as its superclass.
func NeedsMethods(c *heap.Class) bool {
	// Most classes extend Object, and are spared the look-ups.
	if c.Super == nil || c.Super.Super == nil {
		return false
	}
	base, _ := nearestKnown(c)
	return base != nil && base != c
}

// recognition is how the objects of a class are read. Its base is nil if they cannot be.
type recognition struct {
	base *heap.Class
	recipe
}

func (r *Reader) recognise(c *heap.Class) (recognition, error) {
	if known, ok := r.classes[c]; ok {
		return known, nil
	}
	var found recognition
	if base, how := r.nearest(c); base != nil {
		own, err := overrides(c, base)
		if err != nil {
			return found, err
		}
		if !own {
			found = recognition{base, how}
		}
	}
	r.classes[c] = found
	return found, nil
}

// Classify reports whether the objects of a class are collections, and whether they keep all their elements in another one.
func (r *Reader) Classify(c *heap.Class) (collection, wrapper bool) {
	// What cannot be read is taken for a plain object.
	how, _ := r.recognise(c)
	return how.base != nil, how.inner != "" && how.inner != outer
}
