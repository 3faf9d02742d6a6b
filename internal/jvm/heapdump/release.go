package heapdump

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/hprof"
)

// release tells the JDK by the version that its own classes hold, or where that is blanked or lost, roughly, by what they are like.
func (d *Dump) release() int {
	for class, field := range map[string]string{"java.lang.VersionProps": "VERSION_NUMBER", "sun.misc.Version": "java_version"} {
		version := strings.TrimPrefix(d.staticText(class, field), "1.")
		var release int
		if _, err := fmt.Sscanf(version, "%d", &release); err == nil && release >= 5 && release < 100 {
			return release
		}
	}
	for _, sign := range []struct {
		release      int
		class, field string
	}{
		{25, heap.MirrorClass, "modifiers"}, {24, heap.MirrorClass, "signers"}, {21, heap.ThreadClass, "holder"}, {17, heap.MirrorClass, "classData"},
		{11, heap.MirrorClass, "module"}, {8, heap.MirrorClass, "annotationData"}, {7, heap.MirrorClass, "classValueMap"},
	} {
		if c := d.boot[sign.class]; c != nil && c.Has(sign.field) {
			return sign.release
		}
	}
	return 6
}

// staticText reads a short ASCII String in a static field, straight from the records. It is empty if that cannot be done.
func (d *Dump) staticText(class, field string) string {
	c, text := d.boot[class], d.boot[heap.StringClass]
	if c == nil || text == nil {
		return ""
	}
	i := slices.IndexFunc(c.record.Statics, func(f hprof.Field) bool { return f.Type == heap.Reference && d.text(f.Name) == field })
	if i < 0 {
		return ""
	}
	r := d.search(d.file.IDIn(c.record.Statics[i].Value))
	if r == nil {
		return ""
	}
	value := d.valueIn(r, text, heap.ValueField, heap.Reference)
	const longest = 64
	if value == nil {
		return ""
	} else if r = d.search(d.file.IDIn(value)); r == nil || len(r.Data) > longest {
		return ""
	}
	return strings.ReplaceAll(string(r.Data), "\x00", "")
}

// valueIn returns the bytes of a field in the record of an instance of the class that declares it, or nil.
func (d *Dump) valueIn(r *hprof.Record, c *class, field string, t heap.BasicType) []byte {
	at := 0
	for _, f := range c.record.Fields {
		size := d.file.SizeOf(f.Type)
		if f.Type == t && at+size <= len(r.Data) && string(d.file.Text(f.Name)) == field {
			return r.Data[at : at+size]
		}
		at += size
	}
	return nil
}
