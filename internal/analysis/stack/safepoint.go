package stack

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Safepoint is one that the JVM has asked for and not yet reached.
type Safepoint struct {
	// HeldUpBy names the threads that are still running Java code or the JVM's own.
	HeldUpBy []string `json:"held_up_by"`
}

// findSafepointState returns 0 for a libjvm without symbols, as the tables do not export the state.
func findSafepointState(vm *hotspot.VM) target.Address {
	return vmstructs.FindSymbol(vm.Target, vm.Tables.Library.First, "_ZN20SafepointSynchronize6_stateE")
}

func (r *reader) pendingSafepoint(state target.Address, threads []*Thread) *Safepoint {
	const synchronizing, intSize = 1, 4
	if state == 0 || r.VM.Reader().IntAt(state, intSize) != synchronizing {
		return nil
	}
	inJava := func(t *Thread) bool { return t.VM.State == hotspot.ThreadInJava }
	onlyInJava := r.VM.Version.Feature < hotspot.SinceLocklessSafepoint && slices.ContainsFunc(threads, inJava)
	pending := &Safepoint{}
	for _, t := range threads {
		if inJava(t) || t.VM.State == hotspot.ThreadInVM && !onlyInJava {
			pending.HeldUpBy = append(pending.HeldUpBy, t.Label())
		}
	}
	if len(pending.HeldUpBy) == 0 {
		r.Warn("a safepoint is pending, and no Java thread holds it up")
	} else {
		r.Warn(fmt.Sprintf(`a safepoint is pending, held up by "%s"`, strings.Join(pending.HeldUpBy, `", "`)))
	}
	return pending
}
