package readout

import (
	"encoding/json"
	"math"
	"strconv"
)

// Scalar is the value of a flag, counter or constant. In JSON a boolean or a number is bare,
// unless a reader that takes numbers as doubles would round it.
type Scalar struct {
	Text   string
	IsText bool
}

func number(n int64) Scalar { return Scalar{Text: strconv.FormatInt(n, 10)} }

// MarshalJSON implements json.Marshaler.
func (s Scalar) MarshalJSON() ([]byte, error) {
	const firstInexact = 1 << 53
	n, err := strconv.ParseFloat(s.Text, 64)
	if !s.IsText && (s.Text == "true" || s.Text == "false" || err == nil && math.Abs(n) < firstInexact) {
		return []byte(s.Text), nil
	}
	return json.Marshal(s.Text)
}
