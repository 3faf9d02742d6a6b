package wellknown

import "github.com/jsa-tools/jsa/heap"

type recipe func(*parts, heap.Object) Value

const atomics = "java.util.concurrent.atomic."

// recipes go by the exact class, since a subclass may mean something else: many extend AtomicLong only to save an object.
// Only the JDK can define classes in java.*, so there the name is proof enough.
var recipes = map[string]recipe{
	"java.time.Instant":        notation((*parts).instant),
	"java.time.Duration":       notation((*parts).duration),
	"java.time.LocalDate":      notation((*parts).localDate),
	"java.time.LocalTime":      notation((*parts).localTime),
	"java.time.LocalDateTime":  notation((*parts).localDateTime),
	"java.time.OffsetDateTime": notation((*parts).offsetDateTime),
	"java.time.ZonedDateTime":  notation((*parts).zonedDateTime),
	"java.time.ZoneOffset":     notation((*parts).zone),
	"java.time.ZoneRegion":     notation((*parts).zone),
	"java.util.Date":           notation((*parts).date),
	"java.sql.Date":            notation((*parts).date),
	"java.sql.Time":            notation((*parts).date),
	"java.sql.Timestamp":       notation((*parts).timestamp),

	"java.util.UUID":        notation((*parts).uuid),
	"java.net.URI":          notation((*parts).uri),
	"java.net.URL":          notation((*parts).url),
	"java.net.Inet4Address": notation((*parts).inet4Address),
	"java.net.Inet6Address": notation((*parts).inet6Address),
	"java.io.File":          (*parts).file,
	"sun.nio.fs.UnixPath":   (*parts).unixPath,

	"java.math.BigInteger": (*parts).bigInteger,
	"java.math.BigDecimal": (*parts).bigDecimal,

	"java.lang.StringBuilder":  (*parts).builder,
	"java.lang.StringBuffer":   (*parts).builder,
	"[B":                       (*parts).byteArray,
	"java.nio.HeapByteBuffer":  (*parts).byteBuffer,
	"java.nio.HeapByteBufferR": (*parts).byteBuffer,

	atomics + "AtomicInteger":   integral(Integer),
	atomics + "AtomicLong":      integral(Integer),
	atomics + "AtomicBoolean":   integral(Boolean),
	atomics + "LongAdder":       (*parts).longAdder,
	atomics + "DoubleAdder":     (*parts).doubleAdder,
	atomics + "AtomicReference": holder("null"),
	"java.util.Optional":        holder(absent),
	"java.util.OptionalInt":     optional(integral(Integer)),
	"java.util.OptionalLong":    optional(integral(Integer)),
	"java.util.OptionalDouble":  optional((*parts).double),
}

func notation(write func(*parts, heap.Object) string) recipe {
	return func(p *parts, o heap.Object) Value { return Value{Kind: Notation, Text: write(p, o)} }
}

const absent = "empty"

func holder(ifNull string) recipe {
	return func(p *parts, o heap.Object) Value {
		held := p.ref(o, heap.ValueField)
		if held.IsNull() {
			return Value{Kind: Empty, Text: ifNull}
		}
		return Value{Kind: Holder, Held: held}
	}
}

func optional(present recipe) recipe {
	return func(p *parts, o heap.Object) Value {
		if p.int(o, "isPresent") == 0 {
			return Value{Kind: Empty, Text: absent}
		}
		return present(p, o)
	}
}
