package main

import (
	"context"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/jvm/malloc"
)

// heldTarget is the one moment that a shell reads.
type heldTarget struct {
	// name is as it was typed. wasLive is set if that was no file.
	name    string
	wasLive bool
	source  render.Source
	// idle has the session while no command does. One that was abandoned keeps it until it has wound down.
	idle chan *attach.Session
}

// hold opens a target, and stops it for the only time.
func (a *app) hold(ctx context.Context, name string) (r reading[*heldTarget]) {
	defer catchPanic(&r.err)
	debug.SetPanicOnFault(true)
	options := a.attachOptions()
	options.ManyQuestions = true
	jvm, err := attach.Open(ctx, name, options)
	if err != nil {
		return reading[*heldTarget]{source: unopened(name, err), err: err}
	}
	h := &heldTarget{name: strings.TrimSpace(name), wasLive: jvm.IsLive(), source: sourceOf(jvm), idle: make(chan *attach.Session, 1)}
	report, err := jvm.Freeze(ctx, malloc.Steady)
	if h.idle <- jvm; err != nil {
		h.close()
	}
	return reading[*heldTarget]{h, h.source, report, err}
}

// isCalled reports whether a TARGET means the held one.
func (h *heldTarget) isCalled(name string) bool {
	name = strings.TrimSpace(name)
	return filepath.Clean(name) == filepath.Clean(h.name) || h.wasLive && name == h.source.PID.String()
}

// borrow gives the session with a report of its own.
func (h *heldTarget) borrow(ctx context.Context, tempDir string) (jvm *attach.Session, giveBack func(), err error) {
	select {
	case jvm = <-h.idle:
		jvm.NextQuestion(tempDir)
		return jvm, func() { h.idle <- jvm }, nil
	case <-ctx.Done():
		return nil, nil, heap.GaveUp(ctx)
	}
}

// inHeap is for completion, where a miss costs nothing and a stack trace must not land in the line.
func (h *heldTarget) inHeap(look func(*heap.Heap)) {
	defer func() { _ = recover() }()
	debug.SetPanicOnFault(true)
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	jvm, giveBack, err := h.borrow(ctx, "")
	if err != nil {
		return
	}
	defer giveBack()
	_, _ = attach.HoldHeap(ctx, jvm, attach.Metadata, func(v *attach.HeapView) (none struct{}, _ error) {
		look(v.Heap)
		return none, nil
	})
}

// close leaves a session that is still in use to the end of the process.
func (h *heldTarget) close() {
	select {
	case jvm := <-h.idle:
		_ = jvm.Close()
	default:
	}
}
