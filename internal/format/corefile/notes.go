package corefile

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// The notes that Linux writes under the name "CORE", beyond those that debug/elf names.
const (
	noteAuxv    elf.NType = 6
	noteSigInfo elf.NType = 0x53494749
	noteFile    elf.NType = 0x46494c45
)

// noteExtendedState is NT_X86_XSTATE.
const noteExtendedState = 0x202

// threadStatus is the start of a 64-bit NT_PRSTATUS. The registers and one more word follow.
type threadStatus struct {
	_      [12]byte
	Signal int16
	_      [18]byte
	ID     int32
	_      [76]byte
}

// processInfo is a 64-bit NT_PRPSINFO.
type processInfo struct {
	_       [24]byte
	PID     int32
	_       [12]byte
	Name    [16]byte
	Command [80]byte
}

// signalInfo is the start of an NT_SIGINFO.
type signalInfo struct {
	Number, _, Code, _ int32
	Address            target.Address
}

// fileEntry is a row of NT_FILE, which has a count and a page size, the rows, and then their paths.
type fileEntry struct {
	target.Range
	Page target.Size
}

const deletedSuffix = " (deleted)"

type noteHeader struct{ NameSize, Size, Type uint32 }

func padded(n uint32) uint64 { return uint64(target.Size(n).AlignUp(4)) }

type note struct {
	name string
	kind uint32
	body []byte
}

// appendNotes takes what it can: the notes of a truncated gcore file end anywhere.
func appendNotes(notes []note, block []byte) []note {
	for {
		var header noteHeader
		n, err := binary.Decode(block, binary.LittleEndian, &header)
		if err != nil {
			return notes
		}
		start := uint64(n) + padded(header.NameSize)
		name, body := string(bytes.TrimRight(part(block, uint64(n), uint64(header.NameSize)), "\x00")), part(block, start, uint64(header.Size))
		if name == "CORE" || name == ownNotes || name == "LINUX" && header.Type == noteExtendedState {
			notes = append(notes, note{name, header.Type, body})
		}
		block = part(block, start+padded(header.Size), uint64(len(block)))
	}
}

// readNotes decodes nothing until the checksums, if the file has any, have vouched for it.
func (im *Image) readNotes(file []byte, notes []note) (err error) {
	if i := slices.IndexFunc(notes, func(n note) bool { return n.name == ownNotes && n.kind == noteChecksums }); i >= 0 {
		im.checksums, err = readChecksums(file, notes[i].body)
	} else if bytes.HasPrefix(file[elf.EI_PAD:], []byte(checkedMark)) {
		err = errDamagedHead
	}
	for i := 0; err == nil && i < len(notes); i++ {
		if n := notes[i]; n.name == ownNotes {
			err = im.readOwnNote(n.kind, n.body)
		} else {
			im.readCoreNote(elf.NType(n.kind), n.body)
		}
	}
	return err
}

func (im *Image) readCoreNote(kind elf.NType, body []byte) {
	switch kind {
	case elf.NT_PRSTATUS:
		var status threadStatus
		if n, err := binary.Decode(body, binary.LittleEndian, &status); err == nil {
			words := make([]uint64, max((len(body)-n)/8-1, 0))
			_, _ = binary.Decode(body[n:], binary.LittleEndian, words)
			thread := target.Thread{ID: int(status.ID)}
			// A snapshot has zeros for a thread that could not be stopped.
			if registers := target.NewRegisters(im.Machine, words); registers != nil && registers.SP != 0 {
				thread.Registers = registers
			}
			im.Tasks = append(im.Tasks, thread)
		}
	case elf.NT_FPREGSET, noteExtendedState:
		// They follow the status of their thread, and the second holds all that the first does.
		if last := len(im.Tasks) - 1; last >= 0 && im.Tasks[last].Registers != nil {
			im.Tasks[last].Registers.Vectors = target.VectorWords(body)
		}
	case elf.NT_PRPSINFO:
		var info processInfo
		_, _ = binary.Decode(body, binary.LittleEndian, &info)
		im.PID, im.Command = int(info.PID), string(bytes.TrimRight(info.Command[:], "\x00"))
	case noteSigInfo:
		// It follows the status of the thread that took the signal. gcore writes the stop that it caused.
		const sigStop, sigTrap = 19, 5
		var info signalInfo
		_, _ = binary.Decode(body, binary.LittleEndian, &info)
		if im.Signal == nil && len(im.Tasks) > 0 && info.Number != 0 && info.Number != sigStop && info.Number != sigTrap {
			im.Signal = &target.Signal{Number: int(info.Number), Code: int(info.Code), Address: info.Address, Thread: im.Tasks[len(im.Tasks)-1].ID}
		}
	case noteAuxv:
		im.Auxv = body
	case noteFile:
		im.readFileNote(body)
	}
}

// readFileNote gives the segments their paths, and adds the mappings for which gcore writes no segment.
func (im *Image) readFileNote(body []byte) {
	var head struct{ Count, PageSize target.Size }
	n, err := binary.Decode(body, binary.LittleEndian, &head)
	if err != nil || head.Count > target.Size(len(body)/binary.Size(fileEntry{})) {
		return
	}
	entries := make([]fileEntry, head.Count)
	size, err := binary.Decode(body[n:], binary.LittleEndian, entries)
	if err != nil {
		return
	}
	paths, described := body[n+size:], len(im.Maps)
	for _, entry := range entries {
		path, rest, ended := bytes.Cut(paths, []byte{0})
		if paths = rest; !ended || entry.Start >= entry.End {
			break
		}
		i, found := slices.BinarySearchFunc(im.Maps[:described], entry.Start, target.Mapping.Compare)
		if !found {
			i, im.Maps = len(im.Maps), append(im.Maps, target.Mapping{Range: entry.Range})
		}
		m := &im.Maps[i]
		m.Path, m.Deleted = strings.CutSuffix(string(path), deletedSuffix)
		// The core does not say which mappings are shared. One whose file is in memory surely is.
		m.Shared = strings.HasPrefix(m.Path, "/memfd:")
		m.Offset, m.Readable = entry.Page*head.PageSize, true
		if m.Start == entry.Start && (i+1 >= described || entry.End <= im.Maps[i+1].Start) {
			m.End = max(m.End, entry.End)
		}
	}
	slices.SortFunc(im.Maps, func(a, b target.Mapping) int { return cmp.Compare(a.Start, b.Start) })
}
