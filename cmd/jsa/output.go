package main

import (
	"context"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/outfile"
	"github.com/jsa-tools/jsa/internal/cli/progress"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/target"
)

// output is -o and --force, and the file that they name.
type output struct {
	app   *app
	name  string
	force bool
	open  func(name string, force bool) (*outfile.File, error)

	file  *outfile.File
	meter atomic.Pointer[progress.Meter]
}

// addOutput gives a command the required -o, and --force.
func (a *app) addOutput(cmd *cobra.Command) *output {
	o := a.addOptionalOutput(cmd, "write this `file`, compressed if it ends in .gz", outfile.Create)
	_ = cmd.MarkFlagRequired("output")
	return o
}

func (a *app) addOptionalOutput(cmd *cobra.Command, usage string, open func(string, bool) (*outfile.File, error)) *output {
	o := &output{app: a, open: open}
	cmd.Flags().StringVarP(&o.name, "output", "o", "", usage+"; - is stdout")
	cmd.Flags().BoolVar(&o.force, "force", false, "replace the file if it exists")
	return o
}

// answerInFile is answer for a command that writes a file. write calls o.expect before the first
// stop, writes to o after the last, and ends with o.commit.
func answerInFile[T any](o *output, name string, write func(context.Context, *attach.Session) (T, error), text func(*render.Page, T)) error {
	a, stdout := o.app, o.app.stdout
	switch {
	case o.name == "":
		return usagef("-o needs the name of a file, or - for stdout")
	case !o.streams():
	case a.json:
		return usagef("--json and -o %s both need stdout: name a file with -o", o.name)
	case progress.IsTerminal(stdout):
		return usagef("stdout is a terminal: redirect it, or name a file with -o")
	default:
		// The summary must not end up in the stream. A rerun through sudo needs the real stdout again.
		a.stdout = a.stderr
		defer func() { a.stdout = stdout }()
	}
	// After --timeout, write may never return.
	var begun atomic.Pointer[outfile.File]
	defer func() {
		o.meter.Load().Clear()
		if file := begun.Load(); file != nil {
			file.Discard()
		}
	}()
	// The target is opened first: if that is refused, a FIFO's reader must still be there for the rerun.
	return answer(a, name, func(ctx context.Context, jvm *attach.Session) (result T, err error) {
		if o.streams() {
			o.file = outfile.Stream(stdout)
		} else if o.file, err = o.create(ctx); err != nil {
			return result, err
		}
		begun.Store(o.file)
		o.meter.Store(progress.Bytes(a.stderr, "writing", 0))
		defer func() { o.meter.Load().Clear() }()
		return write(ctx, jvm)
	}, text)
}

// create can be given up while a FIFO waits for its reader, or the shell would never get its target back.
func (o *output) create(ctx context.Context) (*outfile.File, error) {
	type creation struct {
		file *outfile.File
		err  error
	}
	done := make(chan creation)
	go func() {
		file, err := o.open(o.name, o.force)
		select {
		case done <- creation{file, err}:
		case <-ctx.Done():
			if err == nil {
				file.Discard()
			}
		}
	}()
	select {
	case c := <-done:
		return c.file, c.err
	case <-ctx.Done():
		return nil, heap.GaveUp(ctx)
	}
}

func (o *output) streams() bool { return o.name == "-" || o.name == "/dev/stdout" }

// expect refuses if there is no room for about this many bytes.
func (o *output) expect(size target.Size) error {
	o.meter.Store(progress.Bytes(o.app.stderr, "writing", size))
	return o.file.Expect(size)
}

// Write is buffered, and shows progress. It fails after Ctrl-C in the shell.
func (o *output) Write(p []byte) (int, error) {
	if err := heap.GaveUp(o.app.interrupt); err != nil {
		return 0, err
	}
	o.meter.Load().Add(int64(len(p)))
	return o.file.Write(p)
}

// commit gives the file its name, unless the command has been given up.
func (o *output) commit(ctx context.Context) (render.Written, error) {
	if err := heap.GaveUp(ctx); err != nil {
		return render.Written{}, err
	}
	size, err := o.file.Commit()
	return render.Written{File: o.name, Bytes: size}, err
}
