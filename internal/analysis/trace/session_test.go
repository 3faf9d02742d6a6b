package trace_test

import (
	"context"
	"encoding/binary"
	"io"
	"testing"

	"github.com/jsa-tools/jsa/internal/analysis/trace"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/target"
)

// stacks keeps the copy that is made when a collection begins.
type stacks struct {
	registers *target.Registers
	copied    []byte
}

func (k *stacks) Start(s *trace.Session) error {
	probes, err := s.Require("gc-begin")
	if err != nil {
		return err
	}
	return s.Watch(probes, uprobe.Options{Stack: uprobe.MaxStack}, func(h trace.Hit) {
		registers, copied := h.Stack()
		k.registers, k.copied = registers, append([]byte(nil), copied...)
	})
}

func (*stacks) Summary(*trace.Session) (trace.Summary, error) { return trace.Summary{}, nil }

func TestStackCopyAndReturnProbes(t *testing.T) {
	jvmtest.NeedTracing(t)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	vm := jvmtest.Need(t, "21").Start(t, jvmtest.Fixture{Class: "Traced"})
	jvm, err := attach.Open(vm.Target(), attach.Options{})
	check(err)
	defer func() { _ = jvm.Close() }()
	s, err := trace.OpenJVM(jvm)
	check(err)
	defer s.Close()

	var kind stacks
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	check(s.Run(ctx, &kind, render.NewTrace(io.Discard, io.Discard, render.TraceOptions{}), trace.RunOptions{Live: func() error {
		vm.Send(t, "collect 0")
		cancel()
		return nil
	}}))
	tables, err := s.Tables()
	check(err)
	// At a function's entry the stack starts with the return address.
	if code := tables.Library.Extent; len(kind.copied) < 8 || !code.Contains(kind.registers.PC) ||
		!s.HasNotes() && !code.Contains(target.Address(binary.LittleEndian.Uint64(kind.copied))) {
		t.Errorf("libjvm is at %v; got %+v and %d bytes", code, kind.registers, len(kind.copied))
	}

	unsafe, found := s.Library.Function("_ZN11OptoRuntime11new_array_C")
	if _, err := s.ReturnOf(unsafe); !found || err == nil {
		t.Errorf("the return from %q may be probed", unsafe.Name)
	}
}
