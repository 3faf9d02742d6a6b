package heap

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/jsa-tools/jsa/target"
)

func drawEncoding(t *rapid.T) Encoding {
	return Encoding{
		Enabled: true, Size: 4,
		Base:  target.Address(rapid.Uint64Max(1<<35).Draw(t, "base page") << 12),
		Shift: rapid.UintMax(10).Draw(t, "shift"),
		Bits:  rapid.SampledFrom([]uint{22, 32}).Draw(t, "bits"),
	}
}

func TestEncodeUndoesDecode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := drawEncoding(t)
		n := Narrow(rapid.Uint64Max(1<<e.Bits-1).Draw(t, "narrow"))
		if got, err := e.Encode(e.Decode(n)); got != n || err != nil {
			t.Fatalf("%v comes back as %v, %v", n, got, err)
		}
	})
}

func TestEncodeRefusesWhatWouldNotDecode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := drawEncoding(t)
		edge := rapid.SampledFrom([]target.Address{0, e.Base, e.Base.Add(e.Reach())}).Draw(t, "edge")
		a := edge + target.Address(rapid.Int64Range(-2048, 2048).Draw(t, "distance"))
		if n, err := e.Encode(a); err == nil && (e.Decode(n) != a || uint64(n)>>e.Bits != 0) {
			t.Fatalf("%v is encoded as %v, which means %v", a, n, e.Decode(n))
		}
	})
}

func TestModes(t *testing.T) {
	for want, e := range map[OopMode]Encoding{
		ModeOff:          {Size: 8},
		ModeUnscaled:     {Enabled: true, Bits: 32},
		ModeZeroBased:    {Enabled: true, Bits: 32, Shift: 3},
		ModeDisjointBase: {Enabled: true, Bits: 32, Shift: 3, Base: 0x800000000},
		ModeHeapBased:    {Enabled: true, Bits: 32, Shift: 3, Base: 0x840000000},
	} {
		if got := e.Mode(); got != want {
			t.Errorf("%+v is %s, want %s", e, got, want)
		}
	}
}
