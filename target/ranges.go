package target

import (
	"cmp"
	"slices"
)

// Intersect returns the addresses that two ranges share. If there are none, its size is 0.
func (r Range) Intersect(other Range) Range {
	start := max(r.Start, other.Start)
	return Range{start, max(start, min(r.End, other.End))}
}

// Merge sorts ranges in place, and joins those that overlap or touch.
func Merge(ranges []Range) []Range {
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.Start, b.Start) })
	merged := ranges[:0]
	for _, r := range ranges {
		if last := len(merged) - 1; last >= 0 && r.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, r.End)
		} else if r.Start < r.End {
			merged = append(merged, r)
		}
	}
	return merged
}

// Without returns what is left of r when sorted ranges are taken out of it.
func (r Range) Without(taken []Range) (left []Range) {
	for _, t := range taken {
		if t = t.Intersect(r); t.Size() > 0 {
			if t.Start > r.Start {
				left = append(left, Range{r.Start, t.Start})
			}
			r.Start = t.End
		}
	}
	if r.Start < r.End {
		left = append(left, r)
	}
	return left
}

// TotalSize adds up the sizes of ranges.
func TotalSize(ranges []Range) (total Size) {
	for _, r := range ranges {
		total += r.Size()
	}
	return total
}

// Split divides sorted ranges into what lies within other sorted ranges, and the rest.
func Split(ranges, by []Range) (inside, outside []Range) {
	for _, r := range ranges {
		first, _ := slices.BinarySearchFunc(by, r.Start, Range.Compare)
		by = by[first:]
		for i := 0; i < len(by) && by[i].Start < r.End; i++ {
			if by[i].Start > r.Start {
				outside = append(outside, Range{r.Start, by[i].Start})
			}
			inside, r.Start = append(inside, r.Intersect(by[i])), min(r.End, by[i].End)
		}
		if r.Start < r.End {
			outside = append(outside, r)
		}
	}
	return inside, outside
}
