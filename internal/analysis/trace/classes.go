package trace

import (
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/vmstructs"
)

// classStateSet fires when a class's initialization has ended, where the probes of the outcomes are missing.
const classStateSet = "class-state-set"

const initPrefix = "class-initialization-"

// Classes traces loading, unloading, and how each request to initialize a class came out.
type Classes struct {
	counts counts
	// unfinished holds, by Klass, the classes that are not known to have been initialized. Only stand-ins need it.
	unfinished map[uint64]*initialization
	states     classStates
}

type initialization struct {
	threads       []int
	begun, failed bool
}

type classStates struct {
	Running vmstructs.Constant `vm:"InstanceKlass::being_initialized"`
	Done    vmstructs.Constant `vm:"InstanceKlass::fully_initialized"`
	Failed  vmstructs.Constant `vm:"InstanceKlass::initialization_error"`
}

// Start implements Kind.
func (c *Classes) Start(s *Session) error {
	c.counts, c.unfinished = counts{}, map[uint64]*initialization{}
	probes, err := s.require("class-loaded", "class-unloaded")
	if err != nil {
		return err
	}
	names := []string{initPrefix + "required", initPrefix + "clinit", classStateSet}
	if probes[0].Source == Notes {
		names = nil
		for _, outcome := range []string{"end", "error", "super-failed", "erroneous", "recursive", "concurrent"} {
			names = append(names, initPrefix+outcome)
		}
	}
	c.states, err = vmstructs.Bind[classStates](s.Tables)
	if outcomes := s.available(names...); len(outcomes) == len(names) && (err == nil || probes[0].Source == Notes) {
		probes = append(probes, outcomes...)
	} else {
		s.incomplete("this libjvm has neither notes nor symbols for the initialization of classes")
	}
	return s.watch(probes, uprobe.Options{}, func(h Hit) {
		outcome, isInit := strings.CutPrefix(h.Probe.Name, initPrefix)
		if h.Probe.Source == Symtab && (isInit || h.Probe.Name == classStateSet) {
			if outcome, isInit = c.infer(h), true; outcome == "" {
				return
			}
		}
		class := h.Field("class")
		if class.Value == nil {
			s.incomplete("the names of some classes could not be read")
		}
		if !isInit {
			c.counts[strings.TrimPrefix(h.Probe.Name, "class-")]++
			s.emit(strings.ReplaceAll(h.Probe.Name, "-", "_"), h.Event, class)
			return
		}
		if outcome = strings.ReplaceAll(outcome, "-", "_"); outcome == "end" {
			outcome = "initialized"
		}
		c.counts[outcome]++
		s.emit("class_init", h.Event, class, Field{"outcome", outcome})
	})
}

// infer returns the outcome whose probe would have fired, or "".
func (c *Classes) infer(h Hit) string {
	klass, _ := h.Number("class")
	state, hasState := h.Number("state")
	is := func(c vmstructs.Constant) bool { return hasState && int64(state) == c.Value }
	if h.Probe.Name == classStateSet && !is(c.states.Done) && !is(c.states.Failed) {
		return ""
	}
	seen := c.unfinished[klass]
	if seen == nil {
		// Only a request tells that an initialization is seen from its start.
		seen = &initialization{begun: h.Probe.Name == classStateSet}
		if len(c.unfinished) < maxNames {
			c.unfinished[klass] = seen
		}
	}
	switch {
	case h.Probe.Name == initPrefix+"clinit":
		seen.begun = true
	case h.Probe.Name == classStateSet && is(c.states.Done):
		delete(c.unfinished, klass)
		return "end"
	case h.Probe.Name == classStateSet:
		if seen.failed, seen.threads = true, nil; seen.begun {
			return "error"
		}
		return "super-failed"
	case is(c.states.Failed), !hasState && seen.failed:
		return "erroneous"
	case slices.Contains(seen.threads, h.Thread):
		return "recursive"
	case is(c.states.Running), is(c.states.Done), len(seen.threads) > 0:
		return "concurrent"
	default:
		*seen = initialization{threads: []int{h.Thread}}
	}
	return ""
}

// Summary implements Kind.
func (c *Classes) Summary(*Session) (Summary, error) { return c.counts.summary("events"), nil }
