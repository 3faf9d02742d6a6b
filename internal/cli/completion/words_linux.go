//go:build !filesonly

package completion

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/discover"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/procfs"
)

const (
	longestProgram = 80
	atOnce         = 4
)

// runningJVMs lists the JVMs that are found before the context ends.
func runningJVMs(ctx context.Context) (found []running) {
	list, _, _ := discover.JVMs(ctx, false)
	for _, jvm := range list.JVMs {
		found = append(found, running{jvm.PID, programWord(cmp.Or(jvm.Program, jvm.Command))})
	}
	return found
}

var special = pattern(`[^\w.-]`)

// programWord is the file's name in the first word of a command line.
func programWord(command string) string {
	program, _, _ := strings.Cut(command, " ")
	program = special().ReplaceAllString(path.Base(program), "_")
	return program[:min(len(program), longestProgram)]
}

// classNames returns the full and simple class names that start with prefix, from all the JVMs that can
// be read before the context ends: on a command line the class comes before the target.
func classNames(ctx context.Context, prefix string) []string {
	jvms := runningJVMs(ctx)
	loaded, turns := make(chan []*heap.Class, len(jvms)), make(chan struct{}, atOnce)
	for _, jvm := range jvms {
		go func() {
			turns <- struct{}{}
			loaded <- peekClasses(jvm.PID)
			<-turns
		}()
	}
	names := map[string]bool{}
	for range jvms {
		select {
		case classes := <-loaded:
			for _, class := range classes {
				if word, fits := classWord(class.Name, prefix); fits {
					names[word] = true
				}
			}
		case <-ctx.Done():
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// peekClasses gives nothing for a JVM that is closed to us, or that unloads classes under the reader.
func peekClasses(pid procfs.PID) []*heap.Class {
	defer func() { _ = recover() }() // a stack trace must not land in the line that is being typed
	jvm, err := attach.OpenPID(pid, attach.Options{SkipSelfCheck: true})
	if err != nil {
		return nil
	}
	defer func() { _ = jvm.Close() }()
	classes, _ := attach.Peek(jvm, func(v *attach.View) ([]*heap.Class, error) { return v.Heap.Classes() })
	return classes
}
