package uprobe

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

func TestOperandsOfNotes(t *testing.T) {
	displacement := int64(-88)
	for text, want := range map[string]Operand{
		"-4@%ecx":     Register("rcx").As(4, true),
		"1@%r12b":     Register("r12").As(1, false),
		"1@%sil":      Register("rsi").As(1, false),
		"1@%dl":       Register("rdx").As(1, false),
		"8@%r8":       Register("r8"),
		"-4@$-1":      Constant(-1).As(4, true),
		"8@-88(%rbp)": Register("rbp").Load(target.Size(displacement), 8),
		"-2@(%rax)":   Register("rax").Load(0, 2).As(2, true),
	} {
		if got := parseOperand(text); !got.Known() || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, want %+v", text, got, want)
		}
	}
	for _, text := range []string{"", "8@", "3@%rax", "1@%ah", "8@%xmm0", "8@flag(%rip)", "8@8(%rip)", "8@name(%rax)", "8@(%rax,%rbx,8)", "8@$name"} {
		if got := parseOperand(text); got.Known() {
			t.Errorf("%q was taken for %+v", text, got)
		}
	}
}

func FuzzNotes(f *testing.F) {
	f.Add([]byte("\x08\x00\x00\x00\x24\x00\x00\x00\x03\x00\x00\x00stapsdt\x00" + strings.Repeat("\x00", 24) + "p\x00n\x008@%rax\x00\x00"))
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\xff\x03\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, note := range parseNotes(data) {
			if !strings.Contains(string(data), note.provider+"\x00"+note.name+"\x00"+note.operands+"\x00") {
				t.Errorf("%+v is not in the input", note)
			}
			parseOperand(note.operands)
		}
	})
}

func TestWhatEachKernelNeeds(t *testing.T) {
	const admin, bpf procfs.Capabilities = 1 << unix.CAP_SYS_ADMIN, 1<<unix.CAP_BPF | 1<<unix.CAP_PERFMON
	for _, c := range []struct {
		release string
		has     procfs.Capabilities
		refusal string
	}{
		{"5.10.0-33-amd64", admin, "Linux 5.15"},
		{"6.1.0-37-cloud-amd64", admin, ""},
		{"6.8.0", bpf, "CAP_SYS_ADMIN before"},
		{"6.10-rc1", bpf, ""},
		{"7.0.1", 1 << unix.CAP_BPF, "CAP_BPF and CAP_PERFMON"},
	} {
		err := check(target.AMD64, parseKernel(c.release), c.has)
		if (err == nil) != (c.refusal == "") || err != nil && (!errors.Is(err, target.ErrAccess) || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%s: %v, want %q", c.release, err, c.refusal)
		}
	}
	if err := check(target.ARM64, kernel{7}, admin); err == nil || !strings.Contains(err.Error(), "x86-64") {
		t.Errorf("on arm64: %v", err)
	}
}
