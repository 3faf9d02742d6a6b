package stackfile

import (
	"fmt"
	"testing"
)

func TestTreeMergesLinesAndKeepsThreadsApart(t *testing.T) {
	p, main := sample(), Frame{Function: "main"}
	p.Add("one", []Frame{{Function: "loop", Line: 8}, {Function: "loop", Line: 9}, main}, 10)
	p.Add("one", []Frame{main}, 1)
	p.Add("idle", []Frame{main}, 0)
	tree := p.Tree()
	// The functions are "a;b\nc", "loop" and "main".
	if got, want := fmt.Sprint(tree.Threads, tree.Branches), "[one two] [{0 [2] 0 1} {1 [1 0] 1 5} {2 [1] 0 13} {3 [] 1 4}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
