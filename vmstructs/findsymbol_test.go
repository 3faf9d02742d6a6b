package vmstructs

import (
	"bytes"
	"slices"
	"testing"
)

func TestPlacesOfFindsATextAcrossBuffers(t *testing.T) {
	text := []byte("name\x00")
	for first := scanBuffer - 2*len(text); first <= scanBuffer; first++ {
		data := make([]byte, 3*scanBuffer)
		want := []int{first, first + len(text), len(data) - len(text)}
		for _, at := range want {
			copy(data[at:], text)
		}
		if got := placesOf(text, bytes.NewReader(data)); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
