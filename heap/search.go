package heap

import (
	"cmp"
	"context"
)

// search finds the shortest paths to the junctions, one strength after another. An exit is as long as the way from its head,
// which is short, so a ring of buckets does for a priority queue (Dial, "Algorithm 360", 1969).
//
// Of two paths of one length it takes that from the earlier root, and then goes by the order of the last exit.
type search struct {
	*Holding
	stage *Stage
	open  Strength
	// ranks holds, for each junction that has been met, its distance above the number of its root.
	// The distances go on from one strength to the next.
	ranks []uint64
	// tags holds that of the exit from each one's parent.
	tags     []uint8
	ring     [][]junction
	queued   int
	distance uint64
	roots    uint64
	// waiting holds the exits of a strength that is not open yet.
	waiting [strengths][]waitingExit
}

type waitingExit struct {
	exit
	root uint32
}

const rootBits = 32

func (g *Holding) findPaths(ctx context.Context) error {
	work := tables{room: g.Room}
	defer work.release()
	n := len(g.junctions)
	g.parents, g.strengths = take[Vertex](&g.kept, n), take[Strength](&g.kept, n)
	s := &search{Holding: g, stage: Watch(ctx), ranks: take[uint64](&work, n), tags: take[uint8](&work, n), ring: make([][]junction, maxDepth+2)}
	if err := cmp.Or(g.kept.err, work.err); err != nil {
		return err
	}
	for j := range g.strengths {
		g.strengths[j] = NotHeld
	}
	for ; s.open < strengths && s.stage.Err() == nil; s.open++ {
		s.start()
		s.run()
	}
	return s.stage.Err()
}

// start takes the roots and the references of the strength that has opened.
func (s *search) start() {
	s.distance++
	if s.open == ByFinalizer {
		s.awaitFinalizer(s.waiting[s.open])
		s.waiting[s.open] = nil
	}
	for i, group := range s.groups {
		if group.Kind == "" || group.Strength != s.open {
			continue
		}
		v := s.objects + Vertex(i)
		j, distance := s.junctionAt(v), s.distance+1
		if s.parents[j], s.strengths[j] = v, s.open; group.Kind == RootStatic {
			// A static field is as near to the root as a Thread object is.
			distance--
		}
		for _, e := range s.exits.of(j) {
			s.roots++
			s.offer(e, distance<<rootBits|s.roots)
		}
	}
	for _, e := range s.waiting[s.open] {
		s.offer(e.exit, (s.distance+1)<<rootBits|uint64(e.root))
	}
}

func (s *search) offer(e exit, rank uint64) {
	known := s.ranks[e.to]
	if known != 0 && (rank > known || rank == known && e.order() >= (&exit{from: s.parents[e.to], tag: s.tags[e.to]}).order()) {
		return
	}
	s.ranks[e.to], s.parents[e.to], s.tags[e.to] = rank, e.from, e.tag
	if distance := rank >> rootBits; distance != known>>rootBits {
		bucket := &s.ring[distance%uint64(len(s.ring))]
		*bucket, s.queued = append(*bucket, e.to), s.queued+1
	}
}

func (s *search) run() {
	for ; s.queued > 0; s.distance++ {
		bucket := &s.ring[s.distance%uint64(len(s.ring))]
		for i, j := range *bucket {
			for _, e := range s.exits.foresee((*bucket)[i:]) {
				prefetch(&s.ranks[e.to])
			}
			prefetch(&s.ranks[(*bucket)[min(i+batchSize, len(*bucket)-1)]])
			if !s.stage.Step() {
				return
			}
			rank := s.ranks[j]
			if rank>>rootBits != s.distance {
				continue
			}
			s.strengths[j] = s.open
			for _, e := range s.exits.of(j) {
				if e.strength <= s.open {
					s.offer(e, rank+uint64(e.depth+1)<<rootBits)
				} else if s.ranks[e.to] == 0 {
					s.waiting[e.strength] = append(s.waiting[e.strength], waitingExit{e, uint32(rank)})
				}
			}
		}
		s.queued, *bucket = s.queued-len(*bucket), (*bucket)[:0]
	}
}
