package jvmtest

import (
	"regexp"
	"strconv"
)

// A Count is a number of objects and their size.
type Count struct{ Instances, Bytes int64 }

// A Row is one line of a class histogram.
type Row struct {
	Count
	Name   string
	Module string // as in the brackets after the name, from JDK 9 on
}

// A Histogram is a table in the form of `jmap -histo`, in its order.
type Histogram []Row

// Histogram runs GC.class_histogram with the options. Without "-all" that forces a full collection.
// The first jcmd on a JVM allocates there, and every histogram retires the TLABs.
func (vm *JVM) Histogram(t T, options ...string) Histogram {
	t.Helper()
	return ParseHistogram(t, vm.Jcmd(t, append([]string{"GC.class_histogram"}, options...)...))
}

var histogramRow = regexp.MustCompile(`(?m)^ *\d+: +(\d+) +(\d+) +(\S+)(?: \((.*)\))?$`)

// ParseHistogram reads the rows of a table in the form of `jmap -histo`.
func ParseHistogram(t T, text string) Histogram {
	t.Helper()
	var h Histogram
	for _, m := range histogramRow.FindAllStringSubmatch(text, -1) {
		instances, err := strconv.ParseInt(m[1], 10, 64)
		check(t, err)
		bytes, err := strconv.ParseInt(m[2], 10, 64)
		check(t, err)
		h = append(h, Row{Count: Count{instances, bytes}, Name: m[3], Module: m[4]})
	}
	if h == nil {
		t.Fatalf("no histogram in:\n%s", text)
	}
	return h
}

// ByName sums the rows by class name; one name has a row for each loader that defines it.
func (h Histogram) ByName() map[string]Count {
	sums := map[string]Count{}
	for _, row := range h {
		sums[row.Name] = sums[row.Name].plus(row.Count)
	}
	return sums
}

// Total sums all rows.
func (h Histogram) Total() Count {
	var sum Count
	for _, row := range h {
		sum = sum.plus(row.Count)
	}
	return sum
}

func (c Count) plus(d Count) Count { return Count{c.Instances + d.Instances, c.Bytes + d.Bytes} }
