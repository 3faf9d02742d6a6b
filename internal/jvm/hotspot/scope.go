package hotspot

import (
	"slices"
	"sort"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// scope is one method's part in a compiled frame, as the compiler's debug tables give it.
type scope struct {
	method   *Method
	bci      int
	monitors []monitorPlace
	// These are where the lists of its locals and of the frame's scalar-replaced objects lie in the tables, or 0.
	locals, objects uint32
}

// monitorPlace says where a compiled frame keeps an object that it has locked.
type monitorPlace struct {
	// constant is the address of a reference in the code. Otherwise the reference is in the frame
	// at offset or in the frame pointer's register, unless it is lost: in another register, or never allocated.
	constant                       target.Address
	offset                         target.Size
	narrow, inFP, lost, eliminated bool
}

type scopeEntries struct {
	DescSize    target.Size     `vm:"PcDesc"`
	DescPC      vmstructs.Field `vm:"PcDesc::_pc_offset" kind:"integer"`
	DescScope   vmstructs.Field `vm:"PcDesc::_scope_decode_offset" kind:"integer"`
	DescObjects vmstructs.Field `vm:"PcDesc::_obj_decode_offset,optional" kind:"integer"`
	Descs       vmstructs.Field `vm:"nmethod::_scopes_pcs_offset" kind:"integer"`
	Scopes      vmstructs.Field `vm:"nmethod::_scopes_data_begin|nmethod::_scopes_data_offset" kind:"pointer|integer"`
	Location    locationEntries
	Data        vmstructs.Field `vm:"CodeBlob::_data_offset" kind:"integer"`
	Metadata    vmstructs.Field `vm:"nmethod::_metadata_offset,optional" kind:"integer"`
	// Up to JDK 22 all tables lie in the blob.
	AfterDescs vmstructs.Field `vm:"nmethod::_dependencies_offset,optional" kind:"integer"`
	Oops       vmstructs.Field `vm:"nmethod::_oops_offset,optional" kind:"integer"`
	// JDK 23 moved the debug tables out, and JDK 25 the methods.
	Immutable      vmstructs.Field `vm:"nmethod::_immutable_data,optional" kind:"pointer"`
	ImmutableSize  vmstructs.Field `vm:"nmethod::_immutable_data_size,optional" kind:"integer"`
	Mutable        vmstructs.Field `vm:"CodeBlob::_mutable_data,optional" kind:"pointer"`
	RelocationSize vmstructs.Field `vm:"CodeBlob::_relocation_size,optional" kind:"integer"`
}

// locationEntries take a location apart: a type, a bit for "in a register", and an offset in 4-byte units.
type locationEntries struct {
	TypeMask    vmstructs.Constant `vm:"Location::TYPE_MASK"`
	Narrow      vmstructs.Constant `vm:"Location::narrowoop"`
	InRegister  vmstructs.Constant `vm:"Location::WHERE_MASK"`
	OffsetShift vmstructs.Constant `vm:"Location::OFFSET_SHIFT"`
}

// debugTables locates the parts of an nmethod.
type debugTables struct {
	descs, scopes target.Range
	methods, oops target.Address
}

func (e *scopeEntries) tables(r *vmstructs.Reader, blob Blob) (t debugTables) {
	at := blob.Address
	plus := func(base target.Address, f vmstructs.Field) target.Address {
		return base.Add(target.Size(r.Uint(at, f)))
	}
	if !e.Immutable.Exists() {
		t.descs = target.Range{Start: plus(at, e.Descs), End: plus(at, e.AfterDescs)}
		t.scopes = target.Range{Start: inBlob(r, blob, e.Scopes), End: t.descs.Start}
		t.methods, t.oops = plus(at, e.Metadata), plus(at, e.Oops)
		return t
	}
	immutable := r.Pointer(at, e.Immutable)
	t.descs = target.Range{Start: plus(immutable, e.Descs), End: plus(immutable, e.Scopes)}
	t.scopes, t.oops = target.Range{Start: t.descs.End, End: plus(immutable, e.ImmutableSize)}, plus(at, e.Data)
	if t.methods = plus(t.oops, e.Metadata); e.Mutable.Exists() {
		t.methods = plus(r.Pointer(at, e.Mutable), e.RelocationSize)
	}
	return t
}

// scopesAt returns the methods that are active at a compiled frame's pc, innermost first. Every
// return address has an entry of its own. Any other pc takes the next entry, and exact is false.
func (u *Unwinder) scopesAt(f Frame) (scopes []scope, exact bool, err error) {
	if known, ok := u.scopes[f.PC]; ok {
		return known, true, nil
	}
	outermost, err := u.vm.MethodAt(f.Method)
	if err != nil {
		return nil, false, err
	}
	if f.Blob.Name != "nmethod" {
		return []scope{{method: outermost}}, true, nil
	}
	const maxDescs = 1 << 20
	r := u.vm.Reader()
	e := u.vm.scope(r)
	d := debugEntries{u: u, r: r, e: e, debugTables: e.tables(r, f.Blob), code: inBlob(r, f.Blob, u.e.CodeBegin)}
	d.count = r.Limit("debug entries", int64(d.descs.Size()/max(e.DescSize, 1)), maxDescs)
	next := d.atOrAfter(f.PC)
	if next == d.count {
		return []scope{{method: outermost}}, false, r.Err()
	}
	scopes, exact = d.decode(next), d.pc(next) == f.PC
	switch {
	case !exact && isSafepoint(scopes) && u.followsCall(f.PC):
		scopes = d.aroundCall(f.PC, outermost)
	case exact && f.Interrupted && !isSafepoint(scopes) && !u.followsCall(f.PC):
		// The entry is about the code that ends here, which at the head of a loop ran long ago.
		if next, exact = d.atOrAfter(f.PC+1), false; next < d.count {
			scopes = d.decode(next)
		}
	}
	if r.Err() == nil && exact {
		u.scopes[f.PC] = scopes
	}
	return scopes, exact, r.Err()
}

// isSafepoint is false for the entries that DebugNonSafepoints adds. Each of those names the methods of all the code since the one before, and no values.
func isSafepoint(scopes []scope) bool {
	return slices.ContainsFunc(scopes, func(s scope) bool { return s.locals != 0 || s.monitors != nil })
}

// debugEntries is the table of one compiled method that takes places in its code to scopes, in ascending order.
type debugEntries struct {
	debugTables
	u     *Unwinder
	r     *vmstructs.Reader
	e     *scopeEntries
	code  target.Address
	count int
}

func (d debugEntries) entry(i int) target.Address {
	return d.descs.Start.Add(target.Size(i) * d.e.DescSize)
}

func (d debugEntries) pc(i int) target.Address {
	return d.code + target.Address(d.r.Int(d.entry(i), d.e.DescPC))
}

func (d debugEntries) isEmpty(i int) bool {
	return d.r.Int(d.entry(i), d.e.DescScope) == 0 && d.r.Err() == nil
}

// atOrAfter returns count if no entry follows.
func (d debugEntries) atOrAfter(pc target.Address) int {
	i := sort.Search(d.count, func(i int) bool { return d.pc(i) >= pc })
	for i < d.count && d.isEmpty(i) {
		i++
	}
	return i
}

// aroundCall places the call of a stub, which has no entry and may be all that is left of an inlined method. The next
// entry can be in any other. So it gives the calls that hold what runs just before and just after: the nearest entries,
// or those of the slow paths to which nearer branches lead.
func (d debugEntries) aroundCall(pc target.Address, outermost *Method) []scope {
	const longestSlowPath = 128
	after := d.atOrAfter(pc)
	before := after - 1
	for before >= 0 && d.isEmpty(before) {
		before--
	}
	if before < 0 {
		return []scope{{method: outermost}}
	}
	found := false
	for at, to := range d.u.branches(target.Range{Start: d.pc(before), End: d.pc(after)}) {
		if i := d.atOrAfter(to); found || to < d.code || i == d.count || d.pc(i).Sub(to) > longestSlowPath {
			continue
		} else if at < pc {
			before = i
		} else {
			after, found = i, true
		}
	}
	return sharedScopes(d.decode(before), d.decode(after))
}

func (d debugEntries) decode(i int) (scopes []scope) {
	const maxInlining = 1 << 10
	u, r, e, tables := d.u, d.r, d.e, d.debugTables
	for next := uint32(r.Uint(d.entry(i), e.DescScope)); next != 0 && r.Err() == nil; {
		record := u.debugStream(r, tables, next, 32)
		next = record.next()
		method, err := u.vm.MethodAt(r.Element(tables.methods, int(record.next())-1))
		r.Fail(err)
		s := scope{method: method, bci: int(record.next()) - 1}
		if s.locals = record.next(); u.keepPlaces {
			s.objects = uint32(r.Uint(d.entry(i), e.DescObjects))
		}
		// The list of operands.
		record.next()
		if monitors := record.next(); monitors != 0 {
			s.monitors = decodeMonitors(u.debugStream(r, tables, monitors, 1024), tables.oops, &e.Location, u.fpRegister())
		}
		scopes = append(scopes, s)
		r.Limit("inlined methods", int64(len(scopes)), maxInlining)
	}
	return scopes
}

// sharedScopes returns the outer scopes of b that are the same calls as in a.
func sharedScopes(a, b []scope) []scope {
	i, j := len(a)-1, len(b)-1
	for i > 0 && j > 0 && a[i].bci == b[j].bci && a[i-1].method == b[j-1].method {
		i, j = i-1, j-1
	}
	return b[max(j, 0):]
}

func (u *Unwinder) debugStream(r *vmstructs.Reader, tables debugTables, offset uint32, size target.Size) varints {
	start := tables.scopes.Start.Add(target.Size(offset))
	return u.vm.varints(r.Bytes(start, tables.scopes.Intersect(target.Range{Start: start, End: start.Add(size)}).Size()))
}

// fpRegister is the debug tables' number for the frame pointer, the only register that keeps its value
// across a Java call. They count halves of registers.
func (u *Unwinder) fpRegister() uint32 {
	const rbp, x29 = 5, 29
	if u.vm.Target.Arch() == target.ARM64 {
		return 2 * x29
	}
	return 2 * rbp
}

// decodeMonitors reads a count, and for each monitor the place of its lock, the object, and one
// raw byte that says whether the compiler did away with the locking.
func decodeMonitors(stream varints, oops target.Address, location *locationEntries, fpRegister uint32) (places []monitorPlace) {
	for n := stream.next(); n > 0 && !stream.overrun; n-- {
		stream.next()
		var place monitorPlace
		switch kind, value := valueTag(stream.next()), stream.next(); kind {
		case tagLocation:
			slot := value >> uint32(location.OffsetShift.Value)
			place = monitorPlace{offset: 4 * target.Size(slot), narrow: int64(value)&location.TypeMask.Value == location.Narrow.Value}
			if int64(value)&location.InRegister.Value != 0 {
				place.inFP = slot == fpRegister
				place.lost = !place.inFP
			}
		case tagConstant:
			place = monitorPlace{constant: wordAt(oops, int(value)-1), lost: value == 0}
		case tagObjectID:
			place.lost = true
		default:
			// An object that is described in full, field by field, was never allocated. What follows it cannot be found.
			return append(places, monitorPlace{lost: true, eliminated: true})
		}
		place.eliminated = stream.byte() != 0
		places = append(places, place)
	}
	return places
}
