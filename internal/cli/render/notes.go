package render

import (
	"fmt"
	"io"

	"github.com/jsa-tools/jsa/internal/attach"
)

// Notes writes what belongs on stderr: the warnings, then one line with the error, if there
// is one, and the pause, if there was one.
func Notes(w io.Writer, report attach.Report, err error) error {
	p := NewPage(w)
	for _, warning := range report.Warnings {
		p.Linef("jsa: warning: %s", warning)
	}
	for _, note := range report.Notes {
		p.Linef("jsa: %s", note)
	}
	if err == nil && !report.Complete {
		p.Linef("jsa: the answer is partial")
	}
	pause := fmt.Sprintf("the JVM was paused for %.1f ms", milliseconds(report.Pause))
	if report.Stops > 1 {
		pause += fmt.Sprintf(" in %d stops", report.Stops)
	}
	switch {
	case err != nil && report.Pause > 0:
		p.Linef("jsa: %v (%s)", err, pause)
	case err != nil:
		p.Linef("jsa: %v", err)
	case report.Pause > 0:
		p.Linef("jsa: %s", pause)
	}
	return p.Flush()
}
