package native

import (
	"strings"

	"github.com/jsa-tools/jsa/internal/format/stackfile"
)

// Named turns a mixed stack into that of a profile: Java methods, the stub that a thread was running, and if asked for all the rest. Call it outside a stop.
func (l *Libraries) Named(frames []Frame, withNative bool) []stackfile.Frame {
	named := make([]stackfile.Frame, 0, len(frames))
	for _, f := range frames {
		switch {
		case f.Java != nil:
			m := f.Java.Method
			named = append(named, stackfile.Frame{Function: m.Class.Name + "." + m.Name, File: m.SourceFile, Line: m.Line(f.Java.BCI), Kind: stackfile.Java})
		case !withNative && f.Stub != Frozen && (f.Stub == "" || !f.Interrupted):
		case strings.HasPrefix(f.Stub, "["):
			named = append(named, stackfile.Frame{Function: f.Stub, Kind: stackfile.Mark})
		case f.Stub != "":
			named = append(named, stackfile.Frame{Function: f.Stub, Kind: stackfile.Stub})
		default:
			place := l.Place(f)
			named = append(named, stackfile.Frame{Function: place.Name(), File: place.Library, Kind: stackfile.Native})
		}
	}
	return named
}
