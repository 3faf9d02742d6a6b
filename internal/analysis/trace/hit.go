package trace

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/target"
)

// Hit is one firing of a probe. It is valid only during the call that it is passed to.
type Hit struct {
	uprobe.Event
	Probe *Probe

	session *Session
	site    *site
}

// watch attaches to the probes, and passes on their hits in order.
func (s *Session) watch(probes []Probe, options uprobe.Options, handle func(Hit)) error {
	var points []uprobe.Point
	var hits []Hit
	for i := range probes {
		p := &probes[i]
		s.uses(p.Source)
		for j := range p.sites {
			points, hits = append(points, p.sites[j].Point), append(hits, Hit{Probe: p, session: s, site: &p.sites[j]})
		}
	}
	return s.listen(s.Library, points, options, func(e uprobe.Event) {
		hit := hits[e.Point]
		hit.Event = e
		handle(hit)
	})
}

func (h Hit) find(name string) (argument, bool) {
	i := slices.IndexFunc(h.site.arguments, func(a argument) bool { return a.name == name })
	if i < 0 {
		return argument{}, false
	}
	return h.site.arguments[i], true
}

// Number returns an argument as it was passed, if the probe has it and it could be read.
func (h Hit) Number(name string) (uint64, bool) {
	if a, ok := h.find(name); ok {
		return h.Value(a.value)
	}
	return 0, false
}

// Name returns an argument that is a text or a class, or "" if the probe lacks it or it could not be read.
func (h Hit) Name(name string) string {
	text, _ := h.Field(name).Value.(string)
	return text
}

// Field returns a decoded argument. Its value is nil if the probe lacks it or it could not be read.
func (h Hit) Field(name string) Field {
	if a, ok := h.find(name); ok {
		return Field{name, h.decode(a)}
	}
	return Field{Key: name}
}

// Fields returns all arguments, decoded.
func (h Hit) Fields() (fields []Field) {
	for _, a := range h.site.arguments {
		fields = append(fields, Field{a.name, h.decode(a)})
	}
	return fields
}

func (h Hit) decode(a argument) any {
	value, ok := h.Value(a.value)
	if !ok {
		return nil
	}
	var name string
	switch a.form {
	case number:
		return int64(value)
	case long:
		return strconv.FormatInt(int64(value), 10)
	case boolean:
		return value != 0
	case address:
		return target.Address(value)
	case size:
		// A pool with no limit passes -1.
		if value > math.MaxInt64 {
			return nil
		}
		return target.Size(value)
	case text, cString:
		name = h.text(a)
	case className:
		name = hotspot.JavaName(h.text(a))
	case klass:
		if a.text >= 0 {
			name = hotspot.JavaName(h.text(a))
		}
		if name == "" {
			name = h.session.className(target.Address(value))
		}
	case objectHeader:
		name = h.session.classInHeader(value)
	case vtable:
		loaded, _ := h.Value(a.value + 1)
		linked, _ := h.Value(a.value + 2)
		name = strings.TrimPrefix(h.session.vtableOwner(target.Address(value-loaded+linked)), "VM_")
	}
	if name == "" {
		return nil
	}
	return name
}

// text reads from the process what the kernel could not copy: a long text, or one in a page that was not mapped in.
func (h Hit) text(a argument) string {
	copied, whole := h.Text(a.text)
	if whole {
		return copied
	}
	if t := h.site.Texts[a.text]; t.Length != uprobe.Terminated {
		start, _ := h.Value(t.Address)
		length, _ := h.Value(t.Length)
		// The memory may have been reused by now.
		if text := h.session.readText(target.Address(start), length); text != "" && strings.HasPrefix(text, copied) {
			return text
		}
	}
	if copied != "" {
		copied += "…"
	}
	return copied
}
