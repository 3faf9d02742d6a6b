package heap

import (
	"encoding/binary"

	"github.com/jsa-tools/jsa/target"
)

// marker is one core's share of a trace. What it finds does not depend on the order of the work, or on who does which.
type marker struct {
	*tracer
	stack *workStack[unscanned]
	// met is the references that have not been marked yet.
	met []target.Address
	// counts is indexed by class number.
	counts []count
	// doubtful holds guesses, and weakly holds referents, until their turn comes.
	doubtful, weakly []target.Address
	// failed is the marked places that hold no object, and astray counts the references that leave the heap.
	failed  []target.Address
	astray  int64
	guesses []target.Address
	_       [cacheLine]byte
}

// unscanned is an object that has been marked, or some adjacent references.
type unscanned struct {
	// offset is in an area of the image.
	offset target.Size
	area   int32
	// references is 0 for an object.
	references int32
}

func (m *marker) drain(stack *workStack[unscanned]) {
	m.stack = stack
	var (
		room    [batchSize]unscanned
		headers [batchSize]uint64
	)
	for batch := stack.take(&room); len(batch) > 0; batch = stack.take(&room) {
		for i, u := range batch {
			headers[i] = load(m.image.areas[u.area].data, u.offset+m.place.Offset)
		}
		for i, u := range batch {
			if u.references == 0 {
				m.scan(u, headers[i])
			} else {
				m.scanReferences(u)
			}
		}
		m.mark()
	}
}

func (m *marker) visit(a target.Address) {
	if a != 0 {
		m.met = append(m.met, a)
	}
}

// mark pushes what has been met and is new. It looks at all first, so that the cache misses overlap.
func (m *marker) mark() {
	items := m.stack.items
	first := len(items)
	for _, a := range m.met {
		if in := m.image.locate(a); in == nil {
			m.astray++
		} else if !m.marks.IsClaimed(in.word(a)) {
			items = append(items, unscanned{offset: a.Sub(in.Start), area: in.number})
		}
	}
	kept := items[:first]
	for _, u := range items[first:] {
		if m.marks.Claim(m.image.areas[u.area].firstWord + uint64(u.offset/wordSize)) {
			kept = append(kept, u)
		}
	}
	m.stack.items, m.met = kept, m.met[:0]
}

func (m *marker) scan(u unscanned, header uint64) {
	in := &m.image.areas[u.area]
	class, data := m.measure(in.data[u.offset:], header)
	if class == nil {
		m.failed = append(m.failed, in.Start.Add(u.offset))
		return
	}
	c := &m.counts[class.number]
	if c.instances == 0 {
		m.keepLoader(class.loader)
	}
	c.add(data)
	for _, at := range class.references {
		if word := m.stored(data[at:]); word != 0 {
			m.visit(m.decodeStored(word))
		}
	}
	if class.role != plainRole {
		m.scanRole(u, class, data)
	}
}

func (m *marker) scanReferences(u unscanned) {
	size := m.Format.Oops.Size
	piece := stretch{0, u.references}.cut(func(rest stretch) {
		m.stack.push(unscanned{u.offset + target.Size(rest.first)*size, u.area, rest.end - rest.first})
	})
	data := m.image.areas[u.area].data[u.offset:]
	m.stack.left -= int(piece.end)
	// Backwards, so that the objects come off the stack in the order in which they were likely allocated.
	for i := target.Size(piece.end); i > 0; i-- {
		if word := m.stored(data[(i-1)*size:]); word != 0 {
			m.visit(m.decodeStored(word))
		}
	}
}

func (m *marker) scanRole(u unscanned, class *Class, data []byte) {
	switch class.role {
	case objectArrayRole:
		m.scanReferences(unscanned{u.offset + class.sizing.Fixed, u.area, int32(class.count(data))})
	case flatArrayRole:
		for at := range class.flatReferences(data) {
			m.visit(m.reference(data[at:]))
		}
	case mirrorRole, loaderRole:
		if class.role == mirrorRole {
			m.scanReferences(unscanned{u.offset + class.InstanceSize, u.area, int32(target.Size(len(m.statics(class, data))) / m.Format.Oops.Size)})
		}
		if i, known := m.loaderOf[m.pointerIn(class, data)]; known {
			m.keepLoader(i)
		}
	case chunkRole:
		for frames := class.frames(data); len(frames) > 0; frames = frames[wordSize:] {
			m.guesses = m.contents.Guesser.Guess(binary.LittleEndian.Uint64(frames), nil, m.guesses[:0])
			m.consider(m.guesses)
		}
	case weakRole:
		if referent := m.reference(data[class.roleField:]); referent != 0 {
			m.weakly = append(m.weakly, referent)
		}
	}
}

func (m *marker) keepLoader(i int) {
	if alive := &m.loaderAlive[i]; !alive.Load() && alive.CompareAndSwap(false, true) {
		for _, word := range m.contents.Loaders[i].References {
			m.visit(m.follow(word))
		}
	}
}

// consider notes the unmarked places among those that a word of unknown meaning could refer to.
func (m *marker) consider(guesses []target.Address) {
	for _, a := range guesses {
		if in := m.image.locate(a); in != nil && !m.marks.IsClaimed(in.word(a)) {
			m.doubtful = append(m.doubtful, a)
		}
	}
}
