package trace

import (
	"path"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/target"
)

// Syscall traces the calls of libc's wrapper for a system call, with their stacks.
type Syscall struct {
	Name   string
	stacks *stacks
}

// sameCalls lists the wrappers that do one job, or that end in one system call.
var sameCalls = [][]string{
	{"pipe", "pipe2"},
	{"open", "openat", "creat"},
	{"accept", "accept4"},
	{"dup", "dup2", "dup3"},
	{"epoll_create", "epoll_create1"},
	{"eventfd", "eventfd2"},
	{"inotify_init", "inotify_init1"},
	{"send", "sendto"},
	{"recv", "recvfrom"},
}

// Start implements Kind.
func (k *Syscall) Start(s *Session) error {
	name := strings.TrimPrefix(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(k.Name)), "()"), "sys_")
	names := []string{name}
	if i := slices.IndexFunc(sameCalls, func(same []string) bool { return slices.Contains(same, name) }); i >= 0 {
		names = sameCalls[i]
	}
	libc, err := openLibc(s)
	if err != nil {
		return err
	}
	defer func() { _ = libc.Close() }()
	var points []uprobe.Point
	var wrappers []string
	for _, symbol := range libc.Symbols() {
		if !symbol.IsFunction || !slices.Contains(names, symbol.Name) && !slices.Contains(names, strings.TrimSuffix(symbol.Name, "64")) {
			continue
		}
		// One function can have several names.
		if site, err := libc.Entry(symbol); err == nil && !slices.ContainsFunc(points, func(p uprobe.Point) bool { return p.Site == site }) {
			points, wrappers = append(points, uprobe.Point{Site: site}), append(wrappers, symbol.Name)
		}
	}
	if len(points) == 0 {
		return target.Errorf(heap.ErrNoSuch, "this JVM's libc has no function %q, and a system call is seen only through its wrapper there", name)
	}
	k.stacks = newStacks(s)
	s.uses(Symtab)
	s.warn("this sees the calls of libc's wrappers (" + strings.Join(slices.Sorted(slices.Values(wrappers)), ", ") + "), and no system call that is made without them")
	return s.listen(libc, points, uprobe.Options{Stack: stackBytes}, func(e uprobe.Event) {
		frames := k.stacks.decode(e, true)
		k.stacks.group("", frames).count++
		s.emit("syscall", e, Field{"name", wrappers[e.Point]}, Field{"thread", e.ThreadName()}, Field{"frames", framesOf(frames)})
	})
}

func openLibc(s *Session) (*uprobe.File, error) {
	mappings, err := s.process.Mappings()
	if err != nil {
		return nil, err
	}
	for _, m := range mappings {
		named := func(prefix string) bool { return strings.HasPrefix(path.Base(m.Path), prefix) }
		if m.Executable && slices.ContainsFunc([]string{"libc.so", "libc-2.", "ld-musl-"}, named) {
			return uprobe.OpenMapped(s.process, m)
		}
	}
	return nil, target.Errorf(heap.ErrNoSuch, "process %d has loaded neither glibc nor musl, whose wrappers this trace needs", s.PID)
}

// Summary implements Kind.
func (k *Syscall) Summary(s *Session) (Summary, error) {
	table, total := Table{Key: "stacks"}, uint64(0)
	for _, g := range k.stacks.finish(s.incomplete) {
		table.Rows, total = append(table.Rows, []Field{{"count", g.count}, {"frames", framesOf(g.frames)}}), total+g.count
	}
	return Summary{[]Field{{"count", total}}, []Table{table}}, nil
}
