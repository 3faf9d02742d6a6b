package discover

import (
	"errors"
	"os"
	"testing"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

func TestNoCommandWorksOnAProcessThatIsNoJVM(t *testing.T) {
	e, err := Examine(procfs.PID(os.Getpid()), []Command{{Name: "histo"}, {Name: "flags", Need: Reads}})
	if err != nil {
		t.Fatal(err)
	}
	if last := e.Checks[len(e.Checks)-1]; last.Name != jvmCheck || last.OK || !errors.Is(e.Verdict, vmstructs.ErrNotHotSpot) {
		t.Errorf("the last check is %+v, and the verdict %v", last, e.Verdict)
	}
	if len(e.Commands) != 2 || e.Commands[0].Works || e.Commands[1].Works {
		t.Errorf("got %+v, want two commands that do not work", e.Commands)
	}
}

func TestAProcessThatIsGoneIsNotExamined(t *testing.T) {
	const abovePIDMax = 1<<22 + 1
	if _, err := Examine(abovePIDMax, nil); !errors.Is(err, target.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}
