package trace

import (
	"context"
	"encoding/binary"
	"testing"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/target"
)

// stackKeeper keeps the copy that is made when a collection begins.
type stackKeeper struct {
	registers *target.Registers
	copied    []byte
}

func (k *stackKeeper) Start(s *Session) error {
	probes, err := s.require("gc-begin")
	if err != nil {
		return err
	}
	return s.watch(probes, uprobe.Options{Stack: uprobe.MaxStack}, func(h Hit) {
		registers, copied := h.Stack()
		k.registers, k.copied = registers, append([]byte(nil), copied...)
	})
}

func (*stackKeeper) Summary(*Session) (Summary, error) { return Summary{}, nil }

type noOutput struct{}

func (noOutput) Ready(Ready)                            {}
func (noOutput) Event(Event)                            {}
func (noOutput) Summary(Ending, Summary, attach.Report) {}
func (noOutput) Flush() error                           { return nil }

func TestStackCopyAndReturnProbes(t *testing.T) {
	jvmtest.NeedTracing(t)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	vm := jvmtest.Need(t, "21").Start(t, jvmtest.Fixture{Class: "Traced"})
	jvm, err := attach.Open(t.Context(), vm.Target(), attach.Options{})
	check(err)
	defer func() { _ = jvm.Close() }()
	s, err := OpenJVM(jvm)
	check(err)
	defer s.Close()

	var kind stackKeeper
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.live = func() error {
		vm.Send(t, "collect 0")
		cancel()
		return nil
	}
	check(s.Run(ctx, &kind, noOutput{}, RunOptions{}))
	// At a function's entry the stack starts with the return address.
	if code := s.Tables.Library.Extent; len(kind.copied) < 8 || !code.Contains(kind.registers.PC) ||
		!s.hasNotes() && !code.Contains(target.Address(binary.LittleEndian.Uint64(kind.copied))) {
		t.Errorf("libjvm is at %v; got %+v and %d bytes", code, kind.registers, len(kind.copied))
	}

	unsafe, found := s.Library.Function("_ZN11OptoRuntime11new_array_C")
	if _, err := s.returnOf(unsafe); !found || err == nil {
		t.Errorf("the return from %q may be probed", unsafe.Name)
	}
}
