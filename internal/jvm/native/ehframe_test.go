package native

import "testing"

func TestSigningOpcodeIsBlankedButNoOperand(t *testing.T) {
	// negate; advance 1; CFA offset 45; save x29 at 45; an expression of two bytes; advance by 45; negate
	program := []byte("\x2d\x41\x0e\x2d\x9d\x2d\x10\x01\x02\x2d\x2d\x02\x2d\x2d")
	const want = "\x00\x41\x0e\x2d\x9d\x2d\x10\x01\x02\x2d\x2d\x02\x2d\x00"
	if got := string(withoutSigning(program)); got != want {
		t.Errorf("got %x, want %x", got, want)
	}
}
