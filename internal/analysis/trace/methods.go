package trace

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
)

const (
	// maxOpenCalls bounds the calls of one thread whose return has not been seen.
	maxOpenCalls = 1 << 16
	// maxCallers bounds the threads that have such calls.
	maxCallers = 1 << 20
)

// Methods traces and times the calls of a class's methods.
type Methods struct {
	choices []methodChoice
	methods map[string]*methodTimes
	threads map[caller]*openCalls
	callers callers
}

type methodTimes struct {
	calls int64
	// total counts the time of a recursive call once.
	total time.Duration
	timed timings
}

// NewMethods takes CLASS[.METHOD] as it is typed.
func NewMethods(typed string) (*Methods, error) {
	choices, err := parseMethods(typed)
	return &Methods{choices: choices, methods: map[string]*methodTimes{}, threads: map[caller]*openCalls{}}, err
}

// Start implements Kind.
func (k *Methods) Start(s *Session) error {
	probes, err := s.require("method-entry", "method-return")
	if err != nil {
		return err
	}
	points := append(probes[0].points(), probes[1].points()...)
	if slices.ContainsFunc(points, func(p uprobe.Point) bool { return !hasValues(p, callMethodLength+1) }) {
		return errors.New("the method probes of this libjvm pass their arguments in a form that jsa cannot read")
	}
	if k.callers, err = watchCallers(s, probes); err != nil {
		return err
	}
	meter, err := s.metered()
	if err != nil {
		return err
	}
	s.warn(fmt.Sprintf("every Java call in this JVM now costs about %s more, traced or not, and the times include that", microseconds(2*meter.NoteCost())))
	if vm, err := s.VM(); err == nil {
		if classes, err := vm.Classes(); err == nil && !slices.ContainsFunc(classes, k.fits) {
			s.warn("no class of that name is loaded so far")
		}
	}
	options := uprobe.Options{Buffer: 64 << 20, Filter: methodFilter(points, k.choices)}
	return s.watch(probes, options, func(h Hit) { k.handle(s, h) })
}

func (k *Methods) fits(class *heap.Class) bool {
	return slices.ContainsFunc(k.choices, func(c methodChoice) bool { return c.fitsClass(class.Name) })
}

func (k *Methods) handle(s *Session, h Hit) {
	class, method, signature := h.Name("class"), h.Name("method"), h.Name("signature")
	name := class + "." + method + signature
	if k.methods[name] == nil && len(k.methods) >= maxNames {
		name = otherNames
	}
	thread, known := k.callers.at(h)
	times, open := k.methods[name], k.threads[thread]
	if open == nil {
		open, known = &openCalls{}, known && len(k.threads) < maxCallers
	}
	fields := []Field{{"class", class}, {"method", method}, {"signature", signature}}
	if thread.virtual != 0 {
		fields = append(fields, thread.virtual.field())
	}
	if h.Probe.Name == "method-entry" {
		if times == nil {
			times = &methodTimes{}
			k.methods[name] = times
		}
		s.emit("call", h.Event, append(fields, Field{"depth", len(open.calls)})...)
		open.enter(times, h.Time)
	} else if took, seen := open.leave(times, h.Time); seen {
		s.emit("return", h.Event, append(fields, Field{"depth", len(open.calls)}, Field{"duration", took})...)
	}
	if k.threads[thread] = open; len(open.calls) == 0 || !known {
		delete(k.threads, thread)
	}
}

// openCalls is a thread's calls that have not returned. An exception that leaves an inlined
// method fires no probe, so some never do.
type openCalls struct{ calls []openCall }

type openCall struct {
	method *methodTimes
	began  time.Duration
	// counted is the time of the recursive calls within this one, which is in the total already.
	counted time.Duration
}

func (o *openCalls) enter(method *methodTimes, now time.Duration) {
	if len(o.calls) == maxOpenCalls {
		o.calls = slices.Delete(o.calls, 0, maxOpenCalls/2)
	}
	method.calls++
	o.calls = append(o.calls, openCall{method: method, began: now})
}

func (o *openCalls) innermost(method *methodTimes) int {
	for i, call := range slices.Backward(o.calls) {
		if call.method == method {
			return i
		}
	}
	return -1
}

// leave ends the innermost call of a method, unless that began before the trace. Calls within it that are still open stay untimed.
func (o *openCalls) leave(method *methodTimes, now time.Duration) (took time.Duration, seen bool) {
	i := o.innermost(method)
	if i < 0 {
		return 0, false
	}
	call := o.calls[i]
	took, o.calls = now-call.began, o.calls[:i]
	method.timed.Add(took)
	method.total += took - call.counted
	if outer := o.innermost(method); outer >= 0 {
		o.calls[outer].counted += took
	}
	return took, true
}

// Summary implements Kind.
func (k *Methods) Summary(s *Session) (Summary, error) {
	table, calls, untimed := Table{Key: "methods"}, int64(0), int64(0)
	for _, name := range slices.SortedFunc(maps.Keys(k.methods), func(a, b string) int {
		return cmp.Or(cmp.Compare(k.methods[b].total, k.methods[a].total), cmp.Compare(a, b))
	}) {
		m := k.methods[name]
		calls, untimed = calls+m.calls, untimed+m.calls-m.timed.Count
		times := append([]Field{{"total", m.total}}, m.timed.spread()...)
		if m.timed.Count == 0 {
			for i := range times {
				times[i].Value = UnknownTime{}
			}
		}
		table.Rows = append(table.Rows, slices.Concat([]Field{{"count", m.calls}, {"untimed", m.calls - m.timed.Count}}, times, []Field{{"name", name}}))
	}
	if untimed > 0 {
		s.warn(fmt.Sprintf("%d calls are counted but not timed: they had not returned, an exception left them in inlined code, or their virtual thread could not be told", untimed))
	}
	return Summary{[]Field{{"count", calls}}, []Table{table}}, nil
}
