package trace

import (
	"cmp"
	"slices"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/target"
)

// maxClasses bounds the kernel's table. Objects of further classes count as lost.
const maxClasses = 1 << 15

// ExactAlloc counts every allocation, in the kernel.
type ExactAlloc struct {
	Allocations

	table   *ebpf.Map
	checked bool
	// unnamed counts the rows whose name lay in a page that was not mapped in. lateNames holds those names.
	unnamed   uprobe.Counter
	looked    uint64
	lateNames map[target.Address]string
}

// classKey tells names apart even if one takes the address of another, whose class was unloaded.
type classKey struct {
	Name         target.Address
	Length, Tail uint64
}

// classRow holds a copy of the name, which so outlives the class and the JVM.
type classRow struct {
	Count, Bytes uint64
	Name         [uprobe.MaxText]byte
}

// Where the program builds a classKey and a classRow on its stack.
const (
	keySize, rowSize = 24, 16 + uprobe.MaxText
	atKey            = -uprobe.Scratch - keySize
	atLength, atTail = atKey + 8, atKey + 16
	atRow            = atKey - rowSize
	inRowBytes       = 8
	inRowName        = 16
)

// Before counting, a program has put the address and length of the class's name, and the object's size, in these.
const nameAt, nameLength, objectBytes = asm.R7, asm.R8, asm.R9

const allocLost = "alloc.lost"

// Start implements Kind.
func (k *ExactAlloc) Start(s *Session) error {
	sites, fetch, err := allocationSites(s)
	if err != nil {
		return err
	}
	table := &ebpf.MapSpec{Type: ebpf.Hash, KeySize: keySize, ValueSize: rowSize, MaxEntries: maxClasses}
	// Setting all rows aside takes longer than the rest of the start, but old kernels cannot safely allocate in a probe.
	if s.Tracer.Mechanism() == uprobe.Multi {
		table.Flags = unix.BPF_F_NO_PREALLOC
	}
	if k.table, err = s.Tracer.NewMap(table); err != nil {
		return err
	}
	lost, err := s.Tracer.NewCounter()
	if err != nil {
		return err
	}
	if k.unnamed, err = s.Tracer.NewCounter(); err != nil {
		return err
	}
	s.countLost(lost)
	k.lateNames = map[target.Address]string{}
	s.onTick(func() error {
		k.checkRefills(s)
		return k.readLateNames(s)
	})
	return s.Tracer.Attach(s.Library, sites, slices.Concat(fetch, k.count(), uprobe.Exit("alloc.counted"),
		asm.Instructions{uprobe.Label(allocLost)}, lost.Increment(), uprobe.Exit("alloc.end")))
}

func (k *ExactAlloc) checkRefills(s *Session) {
	if k.checked {
		return
	}
	if vm, err := s.VM(); err == nil {
		if k.checked = true; refillsUnseen(vm) {
			s.incomplete("this JVM fires no probe for up to one object in each allocation buffer: start it with -XX:-" + refillFlag)
		}
	}
}

// allocationSites picks between the probe, and the functions around it where the size that it passes is garbage.
func allocationSites(s *Session) ([]uprobe.Site, asm.Instructions, error) {
	probe := s.Probe("object-alloc")
	// The sizes were mended before virtual threads came. Asking the tables spares reading the s.names.
	sizesAreTrue := s.Tables.Field("JavaThread::_vthread").Exists()
	if !sizesAreTrue && s.flagOn(allocFlag) {
		if sites, fetch, ok := measuredAllocations(s, probe); ok {
			s.uses(Symtab)
			return sites, fetch, nil
		}
		_, sizesAreTrue = s.Library.Function("_ZN13SharedRuntime19dtrace_object_allocEP10JavaThread")
	}
	const name, length, size = 1, 2, 3
	points := probe.points()
	if !probe.Available || slices.ContainsFunc(points, func(p uprobe.Point) bool { return !hasValues(p, size+1) }) {
		return nil, nil, s.unavailable(probe)
	}
	if !sizesAreTrue {
		s.incomplete("all bytes are given as 0: this JDK's probe passes wrong sizes, and working them out takes a libjvm that is not stripped")
	}
	s.uses(Notes)
	sites := make([]uprobe.Site, len(points))
	return sites, uprobe.PerSite("alloc.site", len(points), func(i int) asm.Instructions {
		values, bytes := points[i].Values, uprobe.Constant(0)
		if sites[i] = points[i].Site; sizesAreTrue {
			bytes = values[size]
		}
		return slices.Concat(values[name].Fetch(nameAt, allocLost), values[length].Fetch(nameLength, allocLost), bytes.Fetch(objectBytes, allocLost))
	}), nil
}

func hasValues(p uprobe.Point, n int) bool {
	return len(p.Values) >= n && !slices.ContainsFunc(p.Values[:n], func(o uprobe.Operand) bool { return !o.Known() })
}

func onStack(dst asm.Register, offset int32) asm.Instructions {
	return asm.Instructions{asm.Mov.Reg(dst, asm.RFP), asm.Add.Imm(dst, offset)}
}

// count adds the object to its class's row, which it makes if need be.
func (k *ExactAlloc) count() asm.Instructions {
	const tail = 8
	withKey := append(onStack(asm.R2, atKey), asm.LoadMapPtr(asm.R1, k.table.FD()))
	lookUp := append(slices.Clone(withKey), asm.FnMapLookupElem.Call())
	clearRow := asm.Instructions{asm.Mov.Imm(asm.R0, 0)}
	for at := int16(0); at < rowSize; at += 8 {
		clearRow = append(clearRow, asm.StoreMem(asm.RFP, atRow+at, asm.R0, asm.DWord))
	}
	return slices.Concat(
		asm.Instructions{
			asm.StoreMem(asm.RFP, atKey, nameAt, asm.DWord), asm.StoreMem(asm.RFP, atLength, nameLength, asm.DWord),
			asm.Mov.Imm(asm.R0, 0), asm.StoreMem(asm.RFP, atTail, asm.R0, asm.DWord),
			asm.Mov.Reg(asm.R2, nameLength), asm.JLE.Imm(asm.R2, tail, "alloc.short"), asm.Mov.Imm(asm.R2, tail),
			asm.Mov.Reg(asm.R3, nameAt).WithSymbol("alloc.short"), asm.Add.Reg(asm.R3, nameLength), asm.Sub.Reg(asm.R3, asm.R2),
		},
		onStack(asm.R1, atTail), asm.Instructions{asm.FnProbeReadUser.Call()},
		lookUp, asm.Instructions{asm.JNE.Imm(asm.R0, 0, "alloc.add")},

		clearRow, onStack(asm.R1, atRow+inRowName),
		asm.Instructions{
			asm.Mov.Reg(asm.R2, nameLength), asm.JLE.Imm(asm.R2, uprobe.MaxText, "alloc.fits"), asm.Mov.Imm(asm.R2, uprobe.MaxText),
			asm.Mov.Reg(asm.R3, nameAt).WithSymbol("alloc.fits"), asm.FnProbeReadUser.Call(),
		},
		// Another thread may make the row first.
		withKey, onStack(asm.R3, atRow), asm.Instructions{asm.Mov.Imm(asm.R4, int32(ebpf.UpdateNoExist)), asm.FnMapUpdateElem.Call()},
		asm.Instructions{asm.LoadMem(asm.R0, asm.RFP, atRow+inRowName+uprobe.MaxText-1, asm.Byte), asm.JNE.Imm(asm.R0, 0, "alloc.unnamed"),
			asm.LoadMem(asm.R0, asm.RFP, atRow+inRowName, asm.Byte), asm.JNE.Imm(asm.R0, 0, "alloc.named"), uprobe.Label("alloc.unnamed")},
		k.unnamed.Increment(), asm.Instructions{uprobe.Label("alloc.named")},
		lookUp,
		asm.Instructions{
			asm.JEq.Imm(asm.R0, 0, allocLost),
			asm.Mov.Imm(asm.R1, 1).WithSymbol("alloc.add"), asm.StoreXAdd(asm.R0, asm.R1, asm.DWord),
			asm.Add.Imm(asm.R0, inRowBytes), asm.StoreXAdd(asm.R0, objectBytes, asm.DWord),
		})
}

func (k *ExactAlloc) eachRow(visit func(classKey, *classRow)) error {
	var key classKey
	var row classRow
	rows := k.table.Iterate()
	for rows.Next(&key, &row) {
		visit(key, &row)
	}
	return rows.Err()
}

func (row *classRow) isWhole() bool { return row.Name[0] != 0 && row.Name[uprobe.MaxText-1] == 0 }

// readLateNames reads the names that the kernel could not copy, while the JVM is still there.
func (k *ExactAlloc) readLateNames(s *Session) error {
	unnamed, err := k.unnamed.Value()
	if err != nil || unnamed == k.looked {
		return err
	}
	k.looked = unnamed
	if s.namesErr != nil {
		return s.namesErr
	}
	return k.eachRow(func(key classKey, row *classRow) {
		if !row.isWhole() && k.lateNames[key.Name] == "" {
			symbol := key.Name - target.Address(s.names.Body.Offset)
			k.lateNames[key.Name] = s.readText(key.Name, s.reader().Uint(symbol, s.names.Length))
		}
	})
}

// Summary implements Kind.
func (k *ExactAlloc) Summary(s *Session) (Summary, error) {
	err := cmp.Or(k.readLateNames(s), k.eachRow(func(key classKey, row *classRow) {
		name := k.lateNames[key.Name]
		if row.isWhole() {
			name = string(row.Name[:min(key.Length, uprobe.MaxText)])
		}
		k.add(cmp.Or(hotspot.JavaName(name), unknown), allocated{row.Count, target.Size(row.Bytes)})
	}))
	if err != nil {
		return Summary{}, err
	}
	return k.summary(s, nil, Field{"exact", true})
}
