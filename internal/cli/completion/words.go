package completion

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/discover"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/procfs"
)

// running is a JVM, and its main class or jar.
type running struct {
	PID     procfs.PID
	Program string
}

const (
	longestProgram = 80
	atOnce         = 4
)

// runningJVMs lists the JVMs that are found before the context ends.
func runningJVMs(ctx context.Context) (found []running) {
	list, _, _ := discover.JVMs(ctx, false)
	special := regexp.MustCompile(`[^\w.-]`)
	for _, jvm := range list.JVMs {
		program, _, _ := strings.Cut(jvm.Program, " ")
		if program == "" {
			program, _, _ = strings.Cut(jvm.Command, " ")
		}
		program = special.ReplaceAllString(path.Base(program), "_")
		found = append(found, running{jvm.PID, program[:min(len(program), longestProgram)]})
	}
	return found
}

// classNames returns the full and simple class names that start with prefix, from all the JVMs that can
// be read before the context ends: on a command line the class comes before the target.
func classNames(ctx context.Context, prefix string) []string {
	jvms := runningJVMs(ctx)
	loaded, turns := make(chan []*hotspot.Class, len(jvms)), make(chan struct{}, atOnce)
	for _, jvm := range jvms {
		go func() {
			turns <- struct{}{}
			loaded <- peekClasses(jvm.PID)
			<-turns
		}()
	}
	// This leaves out arrays and hidden, anonymous and generated classes too.
	plain := regexp.MustCompile(`^[\pL_][\pL\d_]*([.$][\pL_][\pL\d_]*)*$`)
	names := map[string]bool{}
	for range jvms {
		select {
		case classes := <-loaded:
			for _, class := range classes {
				// A shell would expand the $ of a nested class, and jsa takes a dot for it.
				full := strings.ReplaceAll(class.Name, "$", ".")
				simple := full[strings.LastIndexByte(class.Name, '.')+1:]
				for _, name := range []string{full, simple} {
					if strings.HasPrefix(name, prefix) && plain.MatchString(class.Name) {
						names[name] = true
						break
					}
				}
			}
		case <-ctx.Done():
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// peekClasses gives nothing for a JVM that is closed to us, or that unloads classes under the reader.
func peekClasses(pid procfs.PID) []*hotspot.Class {
	defer func() { _ = recover() }() // a stack trace must not land in the line that is being typed
	jvm, err := attach.OpenPID(pid, attach.Options{SkipSelfCheck: true})
	if err != nil {
		return nil
	}
	defer func() { _ = jvm.Close() }()
	classes, _ := attach.Peek(jvm, func(v *attach.View) ([]*hotspot.Class, error) { return v.VM.Classes() })
	return classes
}
