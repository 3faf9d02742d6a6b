package render

import (
	"github.com/jsa-tools/jsa/internal/lookup/wellknown"
	"github.com/jsa-tools/jsa/target"
)

// Written is the result of a command that writes a file. A fuller result embeds it.
type Written struct {
	File  string      `json:"file"`
	Bytes target.Size `json:"bytes"`
}

// WrittenFile says what was written.
func WrittenFile(p *Page, w Written) {
	if w.File == "-" {
		w.File = "stdout"
	}
	p.Linef("wrote %s to %s", Bytes(w.Bytes), w.File)
}

// Saved is the result of `jsa inspect -o`.
type Saved struct {
	Written
	*wellknown.Window
}

// SavedContent says what was written.
func SavedContent(p *Page, s Saved) {
	if WrittenFile(p, s.Written); s.Window != nil {
		p.Linef("that is the whole buffer; its position is %d, and its limit %d", s.Position, s.Limit)
	}
}
