package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/jsa-tools/jsa/internal/analysis/offheap"
	"github.com/jsa-tools/jsa/target"
)

// ownerWords has the name of each kind of owner, and what it counts.
var ownerWords = map[offheap.Kind]struct{ name, unit string }{
	offheap.DirectBuffers: {"direct buffers", "buffer"}, offheap.Zlib: {"zlib", "stream"}, offheap.FFM: {"foreign segments", "segment"},
	offheap.JNI: {"JNI libraries", "handle"}, offheap.JVM: {"the JVM itself", "chunk"}, offheap.Unknown: {"unknown", "chunk"},
}

// mallocOwners writes who has the malloc that is in use.
func mallocOwners(p *Page, owners []offheap.Owner) {
	if len(owners) == 0 {
		return
	}
	rows, columns := ownerRows(owners), []Align{Left, Right, Right, Left}
	if owners[0].Resident == nil {
		for i, row := range rows {
			rows[i] = slices.Delete(row, 1, 2)
		}
		columns = slices.Delete(columns, 1, 2)
	}
	p.Linef("")
	p.Table(columns, rows)
	var untouched target.Size
	for _, o := range owners {
		if o.Resident != nil {
			untouched += o.Bytes - min(o.Bytes, *o.Resident)
		}
	}
	const worthTelling = 16 << 20
	if slices.ContainsFunc(owners, func(o offheap.Owner) bool { return o.FromJava }) {
		p.Linef("")
		p.Linef("The allocator's records could not be read, so these sizes are those that the Java objects imply, resident or not.")
	} else if untouched >= worthTelling {
		p.Linef("")
		p.Linef("%s is allocated but not resident. It joins the RSS when it is written to.", Bytes(untouched))
	}
}

// ownerRows returns the table of owners with its heading. Under each are its biggest holders.
func ownerRows(owners []offheap.Owner) [][]string {
	rows := [][]string{{"OWNER OF MALLOC", "RESIDENT", "ALLOCATED", ""}}
	for _, o := range owners {
		words, resident := ownerWords[o.Kind], ""
		if o.Resident != nil {
			resident = Bytes(*o.Resident)
		}
		rows = append(rows, []string{words.name, resident, Bytes(o.Bytes), counted(o.Count, words.unit, words.unit+"s")})
		for _, d := range ownerDetails(o) {
			rows = append(rows, []string{"", "", Bytes(d.bytes), "  " + d.text})
		}
	}
	return rows
}

type ownerDetail struct {
	bytes target.Size
	text  string
}

// ownerDetails keeps the few of each sort that matter.
func ownerDetails(o offheap.Owner) (details []ownerDetail) {
	const mostOfSort, leastDetail = 3, 1 << 20
	least := max(o.Bytes/20, leastDetail)
	add := func(rank int, bytes target.Size, format string, args ...any) {
		if rank < mostOfSort && bytes >= least {
			details = append(details, ownerDetail{bytes, fmt.Sprintf(format, args...)})
		}
	}
	for i, share := range o.Packages {
		if len(o.Packages) > 1 {
			add(i, share.Bytes, "of the package %s", cmp.Or(share.Name, "with no name"))
		}
	}
	for i, h := range o.Holders {
		add(i, h.Bytes, "%s", nativeHolder(o.Kind, h))
	}
	if o.Waiting >= leastDetail {
		details = append(details, ownerDetail{o.Waiting, counted(o.WaitingCount, "is", "are") + " garbage, which a collection would free"})
	}
	for i, class := range o.Sizes {
		add(i, class.Bytes, "in %s of %s bytes", counted(class.Count, "chunk", "chunks"), Thousands(class.Size))
	}
	for i, share := range o.Libraries {
		add(i, share.Bytes, "reached from the data of %s", path.Base(share.Name))
	}
	return details
}

func nativeHolder(kind offheap.Kind, h offheap.Holder) string {
	class, way := unqualified(h.Class), h.Path.String()
	if kind == offheap.JNI {
		class = h.Class
	}
	if h.Conservative {
		way += " (conservative)"
	}
	switch {
	case h.Pooled:
		return fmt.Sprintf("%s in Netty's pool %s", Thousands(h.Count), way)
	case h.Places > 1:
		return fmt.Sprintf("%s × %s in %s, as in %s", Thousands(h.Count), class, cmp.Or(fieldName(h.Field), h.Root), way)
	}
	return fmt.Sprintf("%s × %s in %s", Thousands(h.Count), class, way)
}
