package inspect

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/lookup/wellknown"
	"github.com/jsa-tools/jsa/target"
)

// Save writes all of an array, a text or a buffer, once the JVM has been released. expect is told about how much, and may refuse.
// The Window is nil but for a buffer.
func Save(ctx context.Context, jvm *attach.Session, q Query, w io.Writer, expect func(target.Size) error) (*wellknown.Window, error) {
	var content wellknown.Content
	err := jvm.Extract(ctx, func(v *attach.HeapView) (target.Range, error) {
		q.Expr.Proved = v.IsKnownObject(q.Expr.Address)
		o, err := q.Expr.EvalObject(v.Heap, q.Loader)
		if err == nil && wellknown.IsRedacted(v.Heap) {
			err = errors.New("this heap dump is redacted, and has zeros in place of all content")
		}
		if err == nil {
			content, err = wellknown.ContentOf(v.Heap, o)
		}
		if err == nil && content.Native && jvm.IsDump() {
			err = errors.New("a heap dump lacks the content of a direct buffer: the running JVM, a snapshot or a core has it")
		}
		return content.Range, err
	}, func(from target.Memory) error {
		if err := expect(content.Size()); err != nil {
			return err
		}
		err := transfer(ctx, from, content, w, jvm.Warn)
		switch {
		case !content.Native || !errors.Is(err, target.ErrUnreadable):
			return err
		case jvm.IsLive():
			return fmt.Errorf("the buffer's memory at %v cannot be read: it was freed, or its file was cut short", content.Start)
		}
		return fmt.Errorf("the buffer's memory at %v was not kept, as that of a mapped file is not: only the running JVM has it", content.Start)
	})
	return content.Window, err
}

// transfer turns a text into UTF-8.
func transfer(ctx context.Context, from target.Memory, c wellknown.Content, w io.Writer, warn func(string)) error {
	const pieceSize = 1 << 20
	buffer, text := make([]byte, min(c.Size(), pieceSize)), transcoder{}
	for at := c.Start; at < c.End; {
		piece := buffer[:min(c.End.Sub(at), pieceSize)]
		if err := errors.Join(heap.GaveUp(ctx), from.Read(piece, at)); err != nil {
			return err
		}
		if at = at.Add(target.Size(len(piece))); c.Encoding != wellknown.Elements {
			piece = text.convert(piece, c.Encoding, at == c.End)
		}
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	if text.replaced {
		warn("the text has half of a surrogate pair, which UTF-8 cannot hold, so a ? stands for it: save its field value to get all as it is stored")
	}
	return nil
}

// transcoder does as String.getBytes(UTF_8), a piece at a time.
type transcoder struct {
	out []byte
	// half is a surrogate that waits for its partner, or 0.
	half     rune
	replaced bool
}

func (t *transcoder) convert(piece []byte, encoding wellknown.Encoding, last bool) []byte {
	t.out = t.out[:0]
	if encoding == wellknown.Latin1 {
		for _, c := range piece {
			t.out = utf8.AppendRune(t.out, rune(c))
		}
		return t.out
	}
	for ; len(piece) >= 2; piece = piece[2:] {
		unit := rune(binary.LittleEndian.Uint16(piece))
		if whole := utf16.DecodeRune(t.half, unit); whole != utf8.RuneError {
			t.out, t.half = utf8.AppendRune(t.out, whole), 0
		} else if t.dropHalf(); utf16.IsSurrogate(unit) {
			t.half = unit
		} else {
			t.out = utf8.AppendRune(t.out, unit)
		}
	}
	if last {
		t.dropHalf()
	}
	return t.out
}

func (t *transcoder) dropHalf() {
	if t.half != 0 {
		t.out, t.half, t.replaced = append(t.out, '?'), 0, true
	}
}
