package wellknown_test

import (
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/wellknown"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

// What sound objects read as is checked against real JVMs, in the end-to-end tests.
func TestOddObjects(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	bytesOf := func(text string) target.Address {
		var elements []int64
		for _, c := range []byte(text) {
			elements = append(elements, int64(c))
		}
		return b.Primitives(heap.Byte, elements...)
	}
	const atomic, builder, buffer = "java.util.concurrent.atomic.AtomicLong", "java.lang.StringBuilder", "java.nio.HeapByteBuffer"
	b.Class(atomic, "value:J")
	b.Class("app.Subscription", "extends "+atomic)
	b.Class(builder, "value", "count:I", "coder:B")
	b.Class(buffer, "hb", "offset:I", "position:I", "limit:I")
	b.Class("java.time.LocalDate", "year:I", "month:S", "day:S")
	b.Class("java.math.BigInteger", "mag", "signum:I")
	b.Class("java.util.UUID", "other:J")
	const limit, none = 100, "no value"
	cases := map[string]struct {
		object target.Address
		want   string
	}{
		"atomic":             {b.SetBits(b.New(atomic), "value", -3), "-3"},
		"subclass":           {b.New("app.Subscription"), none},
		"namesake":           {b.Instance(b.Loader("app").Class("sun.nio.fs.UnixPath", "path"), bytesOf("/tmp")), none},
		"other fields":       {b.New("java.util.UUID"), none},
		"not yet made":       {b.New("java.time.LocalDate"), none},
		"no array":           {b.New(builder), none},
		"count past the end": {b.SetBits(b.New(builder, bytesOf("ab")), "count", 3), none},
		"long builder":       {b.SetBits(b.New(builder, bytesOf(strings.Repeat("a", 200))), "count", 150), strings.Repeat("a", limit) + "…"},
		"limit past the end": {b.SetBits(b.New(buffer, bytesOf(strings.Repeat("a", 200))), "limit", 201), none},
		"limit too low":      {b.SetBits(b.New(buffer, bytesOf("ab")), "position", 1), none},
		"huge number":        {b.SetBits(b.New("java.math.BigInteger", b.Primitives(heap.Int, make([]int64, 2000)...)), "signum", 1), none},
		"wrong array":        {b.SetBits(b.New("java.math.BigInteger", bytesOf("abc")), "signum", 1), none},
		"no bytes":           {bytesOf(""), none},
		"zeros":              {b.Bytes(20), none},
		"small number":       {bytesOf("A\x00\x00\x00"), none},
		"padded":             {bytesOf("GET /index\r\n\x00\x00"), "GET /index\r\n"},
		"late binary":        {bytesOf(strings.Repeat("a", 80) + "\x01"), none},
		"broken character":   {bytesOf("ab\xe4\xb8"), none},
		"split character":    {bytesOf(strings.Repeat("世", 50)), strings.Repeat("世", 33) + "…"},
	}
	h := b.Heap()
	for name, c := range cases {
		v, err := wellknown.NewReader(h).Read(h.At(c.object), limit)
		got := v.String()
		if v.Kind == wellknown.None {
			got = none
		} else if v.Cut {
			got += "…"
		}
		if got != c.want || err != nil {
			t.Errorf("%s: %q, %v; want %q", name, got, err, c.want)
		}
	}
}
