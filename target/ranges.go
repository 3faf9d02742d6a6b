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
