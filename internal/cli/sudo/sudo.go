// Package sudo runs a command that was refused access again, through sudo.
package sudo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/progress"
	"github.com/jsa-tools/jsa/internal/sys/invoker"
	"github.com/jsa-tools/jsa/target"
)

// CanCure reports whether root might be let in where we were not.
func CanCure(err error) bool {
	// The user's files are opened as the user under sudo too.
	if file, ok := errors.AsType[*fs.PathError](err); ok && !strings.HasPrefix(file.Path, "/proc/") {
		return false
	}
	return errors.Is(err, target.ErrAccess) && !errors.Is(err, target.ErrTraced) && os.Geteuid() != 0
}

// Arguments returns the arguments without --sudo, so that there can be no loop, and with a JVM's
// name replaced by its pid. Root then reads the very JVM that was refused, and a sudoers rule can insist on pids.
func Arguments(args []string, flags *pflag.FlagSet, refusal error) []string {
	jvm, byName := errors.AsType[*attach.NamedError](refusal)
	var kept []string
	nameAt := -1
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			// A name can follow, but no flag.
			for _, arg := range args[i:] {
				if byName && strings.TrimSpace(arg) == jvm.Name {
					nameAt = len(kept)
				}
				kept = append(kept, arg)
			}
			i = len(args)
		case arg == "--sudo" || strings.HasPrefix(arg, "--sudo="):
		case takesNext(flags, arg) && i+1 < len(args):
			kept = append(kept, arg, args[i+1])
			i++
		default:
			if byName && strings.TrimSpace(arg) == jvm.Name {
				nameAt = len(kept)
			}
			kept = append(kept, arg)
		}
	}
	if nameAt >= 0 {
		kept[nameAt] = fmt.Sprint(jvm.PID)
	}
	return kept
}

// takesNext reports whether an argument is a flag whose value is the next argument.
func takesNext(flags *pflag.FlagSet, arg string) bool {
	var flag *pflag.Flag
	if name, long := strings.CutPrefix(arg, "--"); long {
		flag = flags.Lookup(name)
	} else if len(arg) == 2 && arg[0] == '-' {
		flag = flags.ShorthandLookup(arg[1:])
	}
	return flag != nil && flag.NoOptDefVal == ""
}

// Run returns the exit code of the rerun, and fails only if sudo did not get as far as running jsa.
// Unless narrowing is empty, it is put before the arguments for a user who has a rule for that word.
func Run(args []string, narrowing string, stdout, stderr io.Writer) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	var options []string
	attended := term.IsTerminal(syscall.Stdin) || progress.IsTerminal(stderr)
	if !attended {
		options = []string{"-n"}
	}
	if narrowing != "" && hasRule(self, narrowing, options) {
		args = slices.Concat([]string{narrowing}, args)
	}
	sudo, err := invoker.Command("sudo", slices.Concat(options, []string{"--", self}, args)...)
	if err != nil {
		return 0, err
	}
	fromSudo, toUs, err := progress.Relay(stderr)
	if err != nil {
		return 0, err
	}
	defer func() { _ = fromSudo.Close() }()
	relayed := &relay{out: stderr, live: attended}
	sudo.Stdin, sudo.Stdout, sudo.Stderr = os.Stdin, stdout, toUs

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGTSTP)
	defer close(signals)
	defer signal.Stop(signals)
	err = sudo.Start()
	_ = toUs.Close()
	if err != nil {
		return 0, err
	}
	go func() {
		for s := range signals {
			if s == syscall.SIGTSTP {
				suspendAfter(sudo.Process.Pid)
			} else {
				_ = sudo.Process.Signal(s) // it may have ended
			}
		}
	}()
	_, _ = io.Copy(relayed, fromSudo)
	err = sudo.Wait()
	if sudo.ProcessState == nil {
		return 0, err
	}
	// sudo's own failures have the code 1. So have some of jsa's, but then jsa has spoken.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 && !relayed.fromJSA {
		if reason := strings.Join(strings.Fields(string(relayed.early)), " "); reason != "" {
			return 0, errors.New(reason)
		}
		return 0, err
	}
	relayed.release()
	return invoker.ExitCode(sudo.ProcessState.Sys().(syscall.WaitStatus)), nil
}

// hasRule looks for the rule itself in sudo's list. To ask whether the command is allowed would not do:
// a wider rule may allow it with a password, where a narrow one allows the plain command without.
func hasRule(self, word string, options []string) bool {
	list, err := invoker.Command("sudo", append(slices.Clip(options), "-l")...)
	if err != nil {
		return false
	}
	list.Stdin = os.Stdin
	rules, _ := list.Output()
	return strings.Contains(strings.Join(strings.Fields(string(rules)), " "), "/"+filepath.Base(self)+" "+word+" *")
}

// relay passes on the rerun's stderr. It keeps what precedes jsa's first line, which may be sudo's reason to refuse.
type relay struct {
	out io.Writer
	// live means that nothing is held back, as somebody at a password prompt must see sudo's words at once.
	live    bool
	early   []byte
	fromJSA bool
}

// longestReason is more than sudo says before it gives up.
const longestReason = 16 << 10

func (s *relay) Write(p []byte) (int, error) {
	if s.live {
		_, _ = s.out.Write(p) // a closed stderr must not end the rerun
	}
	if !s.fromJSA {
		s.early = append(s.early, p...)
		spoke := bytes.HasPrefix(s.early, []byte("jsa: ")) || bytes.Contains(s.early, []byte("\njsa: "))
		if spoke || bytes.Contains(s.early, []byte(progress.ClearLine)) || len(s.early) > longestReason {
			s.fromJSA = true
			s.release()
		}
	}
	return len(p), nil
}

func (s *relay) release() {
	if !s.live {
		_, _ = s.out.Write(s.early)
	}
	s.live = true
}
