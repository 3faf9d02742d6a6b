package hotspot

// varints decodes UNSIGNED5, the number format of HotSpot's field streams and debug tables.
type varints struct {
	data []byte
	// excluded is how many low byte values the format never uses: 0 or 1.
	excluded uint32
	// overrun is set once a read has run past the data. Such reads give 0.
	overrun bool
}

func (vm *VM) varints(data []byte) varints {
	if vm.Version.Feature >= sinceVarintSkipsZero {
		return varints{data: data, excluded: 1}
	}
	return varints{data: data}
}

func (v *varints) byte() byte {
	if len(v.data) == 0 {
		v.overrun = true
		return 0
	}
	b := v.data[0]
	v.data = v.data[1:]
	return b
}

func (v *varints) next() uint32 {
	const (
		maxBytes    = 5
		bitsPerByte = 6
		// A byte of at least this value is followed by another.
		continues = 192
	)
	var sum uint32
	for i := range maxBytes {
		b := v.byte()
		if v.overrun {
			return 0
		}
		sum += (uint32(b) - v.excluded) << (bitsPerByte * i)
		if b < continues {
			break
		}
	}
	return sum
}

// signed reads a number whose lowest bit is its sign.
func (v *varints) signed() int32 {
	n := v.next()
	return int32(n>>1) ^ -int32(n&1)
}
