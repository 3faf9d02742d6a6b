package stack

import (
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/sys/capture"
	"github.com/jsa-tools/jsa/target"
)

// ordinaryStack is more than the threads of a server use, even under a framework.
const ordinaryStack = 64 << 10

// Defer is Read for the InStop of a capture. Deep stacks are only copied there: the function that it
// returns decodes them, after the release. The dump's classes and methods need not be the view's own objects.
func Defer(jvm *attach.Session, v *attach.View) (func() (Dump, error), error) {
	kept, err := readStacks(v)
	if err != nil {
		return nil, err
	}
	w := workload{deepStacks: target.TotalSize(kept.deeperThan(ordinaryStack))}
	if w.deepStacks <= deepStack || !jvm.IsLive() {
		dump, err := Read(v)
		return func() (Dump, error) { return dump, nil }, err
	}
	var q Query
	q.running, _ = attach.Peek(jvm, func(v *attach.View) (target.Memory, error) { return v.VM.Target, nil })
	if kept, err = q.retain(v); err == nil {
		kept.record(v)
	}
	return func() (Dump, error) {
		if err := capture.Afford(w.memory()); err != nil {
			return Dump{}, err
		}
		return q.readRetained(v, kept)
	}, err
}
