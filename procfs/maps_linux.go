//go:build !filesonly

package procfs

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/target"
)

const (
	// A path in maps can be longer than PATH_MAX.
	maxMapsLine = 1 << 20
)

// Mappings lists the address space of a process in ascending order. It is empty for a kernel
// thread and for a zombie; if only the first thread has exited, ask for another thread.
func Mappings(pid PID) ([]target.Mapping, error) {
	var all []target.Mapping
	for m, err := range EachMapping(pid) {
		if err != nil {
			return nil, err
		}
		all = appendMapping(all, m)
	}
	return all, nil
}

// appendMapping keeps the list sorted and disjoint. The kernel writes maps a page at a time, so
// a mapping that grows meanwhile is reported again, over what was said before.
func appendMapping(all []target.Mapping, m target.Mapping) []target.Mapping {
	for len(all) > 0 && all[len(all)-1].Start >= m.Start {
		all = all[:len(all)-1]
	}
	if len(all) > 0 {
		last := &all[len(all)-1]
		last.End = min(last.End, m.Start)
	}
	return append(all, m)
}

// EachMapping yields the mappings of a process as they are read, for a caller that may stop
// early: the kernel is slow to describe tens of thousands of them. An error ends the sequence.
func EachMapping(pid PID) iter.Seq2[target.Mapping, error] {
	return func(yield func(target.Mapping, error) bool) {
		f, err := os.Open(pid.Path("maps"))
		if err == nil {
			err = parseMaps(f, func(m target.Mapping) bool { return yield(m, nil) })
			_ = f.Close()
		}
		if err != nil {
			yield(target.Mapping{}, classify(pid, err))
		}
	}
}

func parseMaps(r io.Reader, yield func(target.Mapping) bool) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxMapsLine)
	lines.Split(splitAtNewline)
	for lines.Scan() {
		m, ok := parseMapping(lines.Text())
		if !ok {
			return fmt.Errorf("cannot parse the memory map line %.200q", lines.Text())
		}
		if !yield(m) {
			return nil
		}
	}
	return lines.Err()
}

// splitAtNewline differs from bufio.ScanLines in keeping a carriage return, which can end a path.
func splitAtNewline(data []byte, atEOF bool) (int, []byte, error) {
	if i := bytes.IndexByte(data, '\n'); i >= 0 {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

// parseMapping parses "START-END PERMS OFFSET DEVICE INODE   PATH".
func parseMapping(line string) (target.Mapping, bool) {
	ok := true
	field := func(separator string) (text string) {
		text, line, _ = strings.Cut(line, separator)
		return text
	}
	numeric := func(separator string, base int) uint64 {
		n, err := strconv.ParseUint(field(separator), base, 64)
		ok = ok && err == nil
		return n
	}
	var m target.Mapping
	m.Start = target.Address(numeric("-", 16))
	m.End = target.Address(numeric(" ", 16))
	perms := field(" ")
	m.Offset = target.Size(numeric(" ", 16))
	m.Device = unix.Mkdev(uint32(numeric(":", 16)), uint32(numeric(" ", 16)))
	m.Inode = numeric(" ", 10)
	if !ok || len(perms) != len("rwxp") {
		return target.Mapping{}, false
	}
	m.Readable, m.Writable, m.Executable, m.Shared = perms[0] == 'r', perms[1] == 'w', perms[2] == 'x', perms[3] == 's'
	m.Path, m.Deleted = strings.CutSuffix(strings.TrimLeft(line, " "), deletedSuffix)
	// A newline is the only byte that the kernel escapes here.
	m.Path = strings.ReplaceAll(m.Path, `\012`, "\n")
	return m, true
}
