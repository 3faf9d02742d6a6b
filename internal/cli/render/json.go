package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/procfs"
)

const jsonIndent = "  "

// Struct tags mean what they do to encoding/json, but a nil slice is an empty list.
var (
	oneLine  = json.JoinOptions(jsonv1.DefaultOptionsV1(), json.FormatNilSliceAsNull(false), jsontext.EscapeForHTML(false))
	indented = json.JoinOptions(oneLine, jsontext.WithIndent(jsonIndent))
)

// Source says which process a result is about.
type Source struct {
	Host string     `json:"host"`
	PID  procfs.PID `json:"pid,omitzero"`
}

// envelope is the keys of a result, which is a struct, and then those that every result has.
type envelope[T any] struct {
	Result   T        `json:",embed"`
	Complete bool     `json:"complete"`
	PauseMS  float64  `json:"pause_ms"`
	Warnings []string `json:"warnings"`
	Source
}

func wrap[T any](result T, source Source, report attach.Report) *envelope[T] {
	return &envelope[T]{result, report.Complete, milliseconds(report.Pause), adviseAll(report.Warnings, source.PID), source}
}

// JSON writes a result as one object. The text is never in memory as a whole.
func JSON[T any](w io.Writer, result T, source Source, report attach.Report) error {
	out := bufio.NewWriterSize(w, 64<<10)
	switch e := any(wrap(result, source, report)).(type) {
	case *envelope[Inspection]:
		return cmp.Or(writeInspection(out, e), out.Flush())
	default:
		return cmp.Or(json.MarshalEncode(jsontext.NewEncoder(safeJSON{out}, indented), e, withValues()), out.Flush())
	}
}

// ErrorJSON writes a failure as one object: on one line, for a command whose other objects are.
func ErrorJSON(w io.Writer, code int, err error, source Source, report attach.Report, onOneLine bool) error {
	var failure struct {
		Error struct {
			Code    int    `json:"code"`
			Message string `json:"message"`
		} `json:"error"`
	}
	failure.Error.Code, failure.Error.Message = code, Safe(Advise(err.Error(), source.PID))
	report.Complete = false
	if onOneLine {
		return json.MarshalEncode(jsontext.NewEncoder(safeJSON{w}, oneLine), wrap(failure, source, report))
	}
	return JSON(w, failure, source, report)
}

// safeJSON escapes what an encoder lets through: DEL, the C1 controls and the bidi controls. They can occur
// only inside strings, where the escape means the same. An encoder writes whole tokens, and so splits no rune.
type safeJSON struct{ out io.Writer }

func (s safeJSON) Write(text []byte) (int, error) {
	const del = 0x7f
	written := 0
	for at := 0; at < len(text); at++ {
		if text[at] < del {
			continue
		}
		r, n := utf8.DecodeRune(text[at:])
		if steersTerminal(r) {
			if _, err := fmt.Fprintf(s.out, `%s\u%04x`, text[written:at], r); err != nil {
				return written, err
			}
			written = at + n
		}
		at += n - 1
	}
	n, err := s.out.Write(text[written:])
	return written + n, err
}
