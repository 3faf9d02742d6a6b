package stackfile

import (
	"cmp"
	"maps"
	"slices"
)

// Tree is the stacks merged by function, whatever the line, with the values of the first measure.
type Tree struct {
	Measure Measure
	// Functions, which have no file or line, and Threads are in the order of their names.
	Functions []Frame
	Threads   []string
	// Branches are in the order of their functions, so they list the tree depth first.
	Branches []Branch
}

// Branch is one stack of one thread. Functions and threads are indexes into the Tree.
type Branch struct {
	// Shared is how many outermost calls it has in common with the branch before it. Calls is the rest, outermost first.
	Shared int
	Calls  []int32
	Thread int
	Value  int64
}

// Tree leaves out the stacks that count for nothing.
func (p *Profile) Tree() Tree {
	tree := Tree{Measure: p.measures[0]}
	functions, threads := map[Frame]int32{}, map[string]int{}
	for _, f := range p.frames {
		functions[Frame{Function: f.Function, Kind: f.Kind}] = 0
	}
	tree.Functions = slices.SortedFunc(maps.Keys(functions), func(a, b Frame) int {
		return cmp.Or(cmp.Compare(a.Function, b.Function), cmp.Compare(a.Kind, b.Kind))
	})
	for i, f := range tree.Functions {
		functions[f] = int32(i)
	}
	functionOf := make([]int32, len(p.frames))
	for i, f := range p.frames {
		functionOf[i] = functions[Frame{Function: f.Function, Kind: f.Kind}]
	}

	stacks := slices.DeleteFunc(slices.Clone(p.stacks), func(s *stack) bool { return s.values[0] <= 0 })
	for _, s := range stacks {
		threads[s.thread] = 0
	}
	tree.Threads = slices.Sorted(maps.Keys(threads))
	for i, name := range tree.Threads {
		threads[name] = i
	}
	whole := make([]Branch, len(stacks))
	for i, s := range stacks {
		whole[i] = Branch{Calls: make([]int32, len(s.frames)), Thread: threads[s.thread], Value: s.values[0]}
		for depth, n := range s.frames {
			whole[i].Calls[len(s.frames)-1-depth] = functionOf[n]
		}
	}
	tree.Branches = shareCalls(whole)
	return tree
}

// shareCalls sorts whole stacks, adds up the equal ones, and cuts off what each has in common with the one before.
func shareCalls(whole []Branch) (branches []Branch) {
	slices.SortFunc(whole, func(a, b Branch) int {
		return cmp.Or(slices.Compare(a.Calls, b.Calls), cmp.Compare(a.Thread, b.Thread))
	})
	var before []int32
	for i, b := range whole {
		for b.Shared < min(len(before), len(b.Calls)) && before[b.Shared] == b.Calls[b.Shared] {
			b.Shared++
		}
		if before, b.Calls = b.Calls, b.Calls[b.Shared:]; i > 0 && len(b.Calls) == 0 && b.Thread == whole[i-1].Thread {
			branches[len(branches)-1].Value += b.Value
		} else {
			branches = append(branches, b)
		}
	}
	return branches
}
