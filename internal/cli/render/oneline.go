package render

import (
	"bytes"
	"io"

	"github.com/jsa-tools/jsa/internal/attach"
)

// JSONLine is JSON on one line.
func JSONLine[T any](w io.Writer, result T, source Source, report attach.Report) error {
	if err := JSON(&unindented{out: w}, result, source, report); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

// unindented drops line breaks and the spaces after them. No string in JSON holds a line break, so each is layout.
type unindented struct {
	out       io.Writer
	indenting bool
}

func (u *unindented) Write(p []byte) (int, error) {
	kept := make([]byte, 0, len(p))
	for line := range bytes.Lines(p) {
		if u.indenting {
			line = bytes.TrimLeft(line, " ")
		}
		if len(line) > 0 {
			line, u.indenting = bytes.CutSuffix(line, []byte("\n"))
			kept = append(kept, line...)
		}
	}
	if _, err := u.out.Write(kept); err != nil {
		return 0, err
	}
	return len(p), nil
}
