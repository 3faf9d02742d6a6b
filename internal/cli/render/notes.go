package render

import (
	"fmt"
	"io"

	"github.com/jsa-tools/jsa/internal/attach"
)

// Say writes one line for stderr at once. A closed stderr must not end the command, so it cannot fail.
func Say(w io.Writer, line string) {
	p := NewPage(w)
	p.Linef("jsa: %s", line)
	_ = p.Flush()
}

// Notes writes what belongs on stderr: the warnings, then one line with the error, if there
// is one, and the pause, if there was one.
func Notes(w io.Writer, source Source, report attach.Report, err error) error {
	p := NewPage(w)
	for _, warning := range report.Warnings {
		p.Linef("jsa: warning: %s", Advise(warning, source.PID))
	}
	for _, note := range report.Notes {
		p.Linef("jsa: %s", Advise(note, source.PID))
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
		p.Linef("jsa: %s (%s)", Advise(err.Error(), source.PID), pause)
	case err != nil:
		p.Linef("jsa: %s", Advise(err.Error(), source.PID))
	case report.Pause > 0:
		p.Linef("jsa: %s", pause)
	}
	return p.Flush()
}
