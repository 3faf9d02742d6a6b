package query

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/heap"
)

// timeOrder is the collation of the types in timeTypes. As plain text, 07.5Z is before 07Z, and PT10S before PT9S.
const timeOrder = "chronological"

var timeTypes = []heap.Descriptor{"Ljava/time/Instant;", "Ljava/time/LocalDateTime;", "Ljava/time/Duration;", "Ljava/util/Date;", "Ljava/sql/Timestamp;"}

// compareTimes finds those texts equal that have the same timeKey.
func compareTimes(a, b []byte) int {
	if bytes.HasPrefix(a, []byte("PT")) && bytes.HasPrefix(b, []byte("PT")) {
		return cmp.Or(cmp.Compare(durationOf(a), durationOf(b)), bytes.Compare(a, b))
	}
	return strings.Compare(timeKey(string(a)), timeKey(string(b)))
}

const dateLength = len(time.DateOnly)

func startsWithDate(text string) bool {
	return len(text) >= dateLength && text[len("2006")] == '-' && text[len("2006-01")] == '-'
}

// timeKey gives all spellings of a moment one text, which sorts by time. It leaves any other text as it is.
func timeKey(text string) string {
	if !startsWithDate(text) || len(text) == dateLength || text[dateLength] != 'T' && text[dateLength] != ' ' {
		return text
	}
	if text[dateLength] == ' ' {
		text = text[:dateLength] + "T" + strings.ReplaceAll(text[dateLength:], " ", "")
	}
	if strings.ContainsAny(text[dateLength:], "+-[") {
		text = inUTC(text)
	}
	return text[:dateLength] + strings.TrimRight(text[dateLength:], "T0:.Z")
}

func inUTC(text string) string {
	withOffset, _, _ := strings.Cut(text, "[")
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700"} {
		if t, err := time.Parse(layout, withOffset); err == nil {
			return t.UTC().Format(time.RFC3339Nano)
		}
	}
	return text
}

// durationOf takes one of over 292 years for the longest.
func durationOf(text []byte) time.Duration {
	units := strings.ToLower(string(text[len("PT"):]))
	d, err := time.ParseDuration(strings.ReplaceAll(units, "-", ""))
	if err != nil {
		d = math.MaxInt64
	}
	if strings.HasPrefix(units, "-") {
		return -d
	}
	return d
}

var timeOfDay = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d\d`)

// withTimeOrder has whatever is before or after a moment compared by time, even if no column's type says so.
// SQLite's own datetime() has a space where Java has a T, and as text that is earlier all day.
func (ts tokens) withTimeOrder() tokens {
	ts = slices.Clone(ts)
	for first, t := range ts {
		last := first
		switch {
		case t.is("datetime") && ts.at(first+1).is("("):
			last = ts.closing(first + 1)
		case t.is("current_timestamp"), t.kind == textLiteral && timeOfDay.MatchString(t.text):
		default:
			continue
		}
		before, after := ts.at(first-1), ts.at(last+1)
		endsRange := before.is("and") && ts.opensRange(first-1)
		if (before.isOrdering() || after.isOrdering() || endsRange) && !after.is("collate") {
			ts[last].sql += " COLLATE " + timeOrder
		}
	}
	return ts
}

// opensRange reports whether an AND belongs to a BETWEEN.
func (ts tokens) opensRange(and int) bool {
	for _, t := range slices.Backward(ts[:and]) {
		if t.is("and", "between") {
			return t.is("between")
		}
	}
	return false
}
