package render

import (
	"fmt"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/target"
)

// Thousands writes a number as 1,234,567.
func Thousands[N ~int | ~int64 | ~uint64](n N) string {
	text := fmt.Sprintf("%d", n)
	for at := len(text) - 3; at > 0 && text[at-1] != '-'; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// Bytes writes a size as 512 B, 1.5 KB or 32 GB. A KB is 1,024 bytes, as in the JVM's options.
func Bytes(size target.Size) string {
	const step, roundsUpToStep = 1024, 1023.95
	units := []string{"B", "KB", "MB", "GB", "TB", "PB", "EB"}
	value := float64(size)
	for value >= roundsUpToStep {
		value, units = value/step, units[1:]
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + " " + units[0]
}

func tenthsOfPercent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
