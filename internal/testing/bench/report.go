package main

import "fmt"

func heading(format string, args ...any) {
	fmt.Printf("\n%s\n", fmt.Sprintf(format, args...))
}

func show(name string, s sample) {
	fmt.Printf("  %-48s %8.1f ms", name, s.wall)
	if s.pause > 0 {
		fmt.Printf("   pause %.1f ms", s.pause)
	}
	fmt.Println()
}

// figure shows a value that has no target.
func figure(name string, value float64) {
	fmt.Printf("  %-48s %8.2f\n", name, value)
}

func atMost(name string, value, target float64) {
	verdict(name, value, "at most", target, value <= target)
}

func atLeast(name string, value, target float64) {
	verdict(name, value, "at least", target, value >= target)
}

func verdict(name string, value float64, relation string, target float64, met bool) {
	word := "MISSED"
	if met {
		word = "met"
	}
	fmt.Printf("  %-48s %8.2f      target %s %g: %s\n", name, value, relation, target, word)
}
