package readout

import (
	"context"
	"errors"
	"fmt"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/target"
)

// Properties is the result of `jsa props`.
type Properties struct {
	Properties map[string]string `json:"properties"`
}

const (
	maxProperties   = 1 << 18
	maxPropertyText = 16 << 20
	maxDefaults     = 64
)

// TakeProperties reads the system properties whose names fit.
func TakeProperties(ctx context.Context, jvm *attach.Session, p Pattern) (Properties, error) {
	all, err := attach.HoldHeap(ctx, jvm, attach.Objects, ReadProperties)
	if err != nil {
		return Properties{}, err
	}
	picked, err := pick(p, all, "property")
	return Properties{picked}, err
}

// ReadProperties gives what System.getProperty would: the entries that are strings, and then those of the defaults.
func ReadProperties(v *attach.HeapView) (map[string]string, error) {
	all, doubt, err := systemProperties(v.Heap)
	switch {
	case err != nil || doubt == "":
	case v.LastTry:
		v.Incomplete(doubt)
	default:
		err = target.Errorf(heap.ErrUnsettled, "%s", doubt)
	}
	return all, err
}

func systemProperties(h *heap.Heap) (all map[string]string, doubt string, err error) {
	table := h.BootStatic("java.lang.System", "props")
	all = map[string]string{}
	reader, texts := collections.NewReader(h, 4*maxProperties), propertyTexts{heap: h, left: maxPropertyText}
	for depth := 0; !table.IsNull(); depth++ {
		c, err := reader.Read(table, 0, maxProperties)
		switch err = errors.Join(table.Err(), err); {
		case err != nil:
			return nil, "", err
		case c == nil || depth == maxDefaults:
			return all, "the system properties are in no table that can be read to its end", nil
		case c.Doubt != "":
			doubt = "the system properties were being changed: " + c.Doubt
		case len(c.Entries) < c.Length:
			return nil, "", fmt.Errorf("there are more than %d system properties", maxProperties)
		}
		for _, entry := range c.Entries {
			key, keyIsText := texts.read(entry.Key)
			value, valueIsText := texts.read(entry.Value)
			if _, hidden := all[key]; keyIsText && valueIsText && !hidden {
				all[key] = value
			}
		}
		if texts.err != nil {
			return nil, "", texts.err
		}
		table = table.As("java.util.Properties").Ref("defaults")
	}
	return all, doubt, nil
}

// propertyTexts reads strings within one allowance, and keeps the first error.
type propertyTexts struct {
	heap *heap.Heap
	left int
	err  error
}

func (t *propertyTexts) read(a target.Address) (text string, isString bool) {
	if t.err != nil {
		return "", false
	}
	o := t.heap.At(a)
	if t.err = o.Err(); t.err != nil || o.IsNull() || o.Class.Name != heap.StringClass {
		return "", false
	}
	var length int
	text, length, t.err = o.Text(t.left)
	if t.left -= length; t.left < 0 {
		t.err = fmt.Errorf("the system properties have more than %d characters", maxPropertyText)
	}
	return text, true
}
