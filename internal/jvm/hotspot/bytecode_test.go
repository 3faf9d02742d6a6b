package hotspot

import (
	"testing"

	"pgregory.net/rapid"
)

func TestOpLengthsLineUpWithTheOpcodes(t *testing.T) {
	for op, want := range map[int]byte{
		16: '2', 17: '3', 25: '2', 26: '1', 53: '1', opAStore: '2', opIStore0: '1', 131: '1', opIinc: '3', 152: '1', opIfEq: '3',
		opGoto: '3', opLookupSwitch: '0', opReturn: '1', 178: '3', 185: '5', 186: '5', 188: '2', opAThrow: '1', 193: '3', 197: '4',
		opGotoW: '5', 219: '3', 220: '1', 227: '3', opBinarySwitch: '0', opFinalizingReturn: '1', 237: '2',
	} {
		if got := opLengths[op]; got != want {
			t.Errorf("opcode %d has the length %c, want %c", op, got, want)
		}
	}
}

func TestALocalHoldsAReferenceOnlyIfEveryPathStoredOne(t *testing.T) {
	const aconstNull, iconst0, aload0, astore0, istore0 = 1, 3, 42, 75, 59
	code := []byte{
		aconstNull, astore0 + 1, // 0
		aload0, opIfNull, 0, 5, // 2: jumps to 8
		aconstNull, astore0 + 2, // 6
		iconst0, istore0 + 1, // 8
		opReturn,              // 10
		astore0 + 3, opReturn, // 11: a handler
	}
	sets := referenceLocals(code, exceptionFlow{}, 1)
	for at, want := range map[int]localSet{0: 0b001, 2: 0b011, 8: 0b011, 10: 0b001, 12: allLocals} {
		if sets[at] != want {
			t.Errorf("at %d: %b, want %b", at, sets[at], want)
		}
	}
}

func TestAHandlerKnowsTheLocalsOfWhatCanThrow(t *testing.T) {
	const aconstNull, astore0 = 1, 75
	code := []byte{
		aconstNull, astore0, // 0
		opGetStatic, 0, 0, astore0 + 1, // 2
		opGetStatic, 0, 0, astore0 + 2, // 6
		opReturn, opReturn, opReturn, // 10, and two handlers
	}
	for _, c := range []struct {
		exceptions    exceptionFlow
		first, second localSet
	}{
		{exceptionFlow{[]handlerRow{{0, 10, 11, 1}, {5, 10, 12, 1}}, false}, 0b001, 0b011},
		{exceptionFlow{[]handlerRow{{0, 10, 11, 1}, {5, 10, 12, 1}}, true}, 0b000, 0b001},
		{exceptionFlow{[]handlerRow{{0, 10, 11, 0}, {5, 10, 12, 1}}, false}, 0b001, allLocals},
		{exceptionFlow{[]handlerRow{{0, 2, 11, 1}, {0, 6, 12, 1}}, false}, allLocals, 0b001},
	} {
		if sets := referenceLocals(code, c.exceptions, 0); sets[10] != 0b111 || sets[11] != c.first || sets[12] != c.second {
			t.Errorf("with %v: %b", c.exceptions, sets[10:])
		}
	}
}

func TestAnyBytesAreAnalysedOrRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		code := rapid.SliceOf(rapid.Byte()).Draw(t, "code")
		exceptions := exceptionFlow{rapid.SliceOf(rapid.Make[handlerRow]()).Draw(t, "handlers"), rapid.Bool().Draw(t, "any throws")}
		if sets := referenceLocals(code, exceptions, rapid.IntRange(0, 255).Draw(t, "parameters")); sets != nil && len(sets) != len(code) {
			t.Fatalf("%d sets for %d bytes", len(sets), len(code))
		}
	})
}
