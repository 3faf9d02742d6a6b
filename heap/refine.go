package heap

// The tree of junctions says in whose tree a junction's dominator lies, but not where. That is where the ways
// from the head part: it is the meeting point of all exits from which the junction can be reached. Those lead to the
// junction itself or to one of its siblings, so the meeting points are passed on from sibling to sibling until none rises.
// Each can rise only maxDepth times.

// refinement is what is known of one junction.
type refinement struct {
	// level is its depth in the tree of junctions.
	level int32
	// at is its dominator as far as is known, or has NoVertex.
	at spot
	// siblings lists those that it, or a junction that it dominates, leads to.
	siblings edgeHead
}

// lineage is a junction on the way from the root to the one whose exits are being read.
type lineage struct {
	junction junction
	// ceiling is the meeting point of its exits to its children. No child's dominator is higher.
	ceiling spot
}

var nowhere = spot{vertex: NoVertex}

// refine fills in the dominator of each junction of a tree, which it uses up.
func (d *Dominators) refine(tree junctionTree, stage *Stage) error {
	work := tables{room: d.Room}
	defer work.release()
	n := len(tree.parents)
	known, order, line := take[refinement](&work, len(d.junctions)), take[junction](&work, n), take[lineage](&work, n)
	sizes, lists := take[place](&work, n), newEdgeLists[junction](&work, d.exits.count())
	if work.err != nil {
		return work.err
	}
	for p, j := range tree.junctions {
		if known[j].at = nowhere; p > 0 {
			known[j].level = known[tree.junctions[tree.parents[p]]].level + 1
		}
	}
	tree.preorder(order, sizes)

	for i, j := range order {
		for _, e := range d.exits.foresee(order[i:]) {
			prefetch(&known[e.to])
		}
		prefetch(&known[order[min(i+batchSize, n-1)]])
		level := known[j].level
		line[level] = lineage{j, nowhere}
		for _, e := range d.exits.of(j) {
			if e.idle {
				continue
			}
			to := &known[e.to]
			if head := &line[to.level-1]; to.level > level {
				to.at, head.ceiling = d.join(to.at, e.spot()), d.join(head.ceiling, e.spot())
			} else if sibling := line[to.level].junction; sibling == e.to || to.at == head.ceiling {
				continue
			} else if from := &known[sibling]; from.at == head.ceiling {
				to.at = head.ceiling
			} else {
				from.siblings = lists.add(from.siblings, e.to)
			}
		}
		if !stage.Step() {
			return stage.Err()
		}
	}

	var risen []junction
	for j := range junction(len(known)) {
		for risen = append(risen, j); len(risen) > 0 && stage.Step(); {
			from := &known[risen[len(risen)-1]]
			risen = risen[:len(risen)-1]
			for sibling := range lists.all(from.siblings) {
				to := &known[sibling]
				if at := d.join(to.at, from.at); at != to.at {
					to.at, risen = at, append(risen, sibling)
				}
			}
		}
	}
	for j := range d.dominators {
		if d.dominators[j] = known[j].at.vertex; known[j].level == 0 {
			d.dominators[j] = NoVertex
		}
	}
	return stage.Err()
}

// join is meet for spots that may be nowhere.
func (g *Holding) join(a, b spot) spot {
	switch {
	case a == nowhere:
		return b
	case b == nowhere:
		return a
	}
	return g.meet(a, b)
}

// preorder lists the junctions so that each is followed by all that it dominates. spare must be zeros.
func (t junctionTree) preorder(order []junction, spare []place) {
	for p := len(t.parents) - 1; p > 0; p-- {
		spare[t.parents[p]] += spare[p] + 1
	}
	// From here on, spare holds where the next child of a place goes.
	order[0], spare[0] = t.junctions[0], 1
	for p := 1; p < len(t.parents); p++ {
		at := spare[t.parents[p]]
		spare[t.parents[p]] += spare[p] + 1
		order[at], spare[p] = t.junctions[p], at+1
	}
}
