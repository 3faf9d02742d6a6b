package render

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/procfs"
)

// Source says which process a result is about.
type Source struct {
	Host string     `json:"host"`
	PID  procfs.PID `json:"pid,omitzero"`
}

type outcome struct {
	Complete bool     `json:"complete"`
	PauseMS  float64  `json:"pause_ms"`
	Warnings []string `json:"warnings"`
}

func outcomeOf(report attach.Report, source Source) outcome {
	return outcome{report.Complete, milliseconds(report.Pause), adviseAll(report.Warnings, source.PID)}
}

// JSON writes one object: the keys of result, which is a struct, then those that every result has.
// A nil slice is written as an empty list.
func JSON[T any](w io.Writer, result T, source Source, report attach.Report) error {
	return writeMerged(w, &result, new(outcomeOf(report, source)), &source)
}

// ErrorJSON writes a failure as one object.
func ErrorJSON(w io.Writer, code int, err error, source Source, report attach.Report) error {
	var failure struct {
		Error struct {
			Code    int    `json:"code"`
			Message string `json:"message"`
		} `json:"error"`
	}
	failure.Error.Code, failure.Error.Message = code, Safe(Advise(err.Error(), source.PID))
	report.Complete = false
	return writeMerged(w, &failure, new(outcomeOf(report, source)), &source)
}

// safeJSON escapes what encoding/json lets through: DEL, the C1 controls and the bidi controls.
// They can occur only inside strings, where the escape means the same.
func safeJSON(text []byte) []byte {
	var safe []byte
	for {
		at := bytes.IndexFunc(text, func(r rune) bool { return r != '\n' && steersTerminal(r) })
		if at < 0 {
			return append(safe, text...)
		}
		r, n := utf8.DecodeRune(text[at:])
		safe, text = fmt.Appendf(append(safe, text[:at]...), `\u%04x`, r), text[at+n:]
	}
}

func fillNilSlices(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		fillNilSlices(v.Elem())
	case reflect.Slice:
		if v.IsNil() && v.CanSet() {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		}
		for i := range v.Len() {
			fillNilSlices(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			field := v.Type().Field(i)
			tag := field.Tag.Get("json")
			leftOut := tag == "-" || strings.Contains(tag, ",omitzero") && v.Field(i).IsZero()
			if (field.IsExported() || field.Anonymous) && !leftOut {
				fillNilSlices(v.Field(i))
			}
		}
	}
}
