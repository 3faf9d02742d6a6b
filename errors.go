package jsa

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/mapped"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/internal/sys/capture"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// The kinds of failure, for errors.Is.
var (
	// ErrAccess means that the system refused. The message names the cause and the fix.
	ErrAccess = target.ErrAccess
	// ErrNotFound means that there is no such process or core, or no longer.
	ErrNotFound = target.ErrNotFound
	// ErrNotHotSpot means that the target is some other program.
	ErrNotHotSpot = vmstructs.ErrNotHotSpot
	// ErrStarting means that the JVM is not ready to be read yet.
	ErrStarting = vmstructs.ErrStarting
	// ErrUnsupported means that this JVM, or this way of reading it, cannot give what was asked for.
	ErrUnsupported = target.ErrUnsupported
	// ErrNoSuch means that a class, field or object does not exist.
	ErrNoSuch = heap.ErrNoSuch
	// ErrNull means that a path of fields ran into null.
	ErrNull = heap.ErrNull
	// ErrTimeLimit means that the JVM had to be released, or was not stopped, for lack of time.
	// If a context ended, the error matches the context's too.
	ErrTimeLimit = target.ErrTimeLimit
	// ErrAmbiguous means that a name fits several classes. The message lists them.
	ErrAmbiguous = heap.ErrAmbiguous
	// ErrClassName means that the text given to FindClasses cannot be parsed.
	ErrClassName = classname.ErrSyntax
	// ErrExpression means that the text given to Eval cannot be parsed.
	ErrExpression = expr.ErrSyntax
	// ErrTraced means that the JVM cannot be stopped, because a debugger or another tracer holds it.
	ErrTraced = target.ErrTraced
	// ErrNoRoom means that there is too little memory or disk for a copy of the heap.
	ErrNoRoom = capture.ErrNoRoom
	// ErrUnsettled means that the heap was caught in the middle of a change. Return it from your function to be called again.
	ErrUnsettled = heap.ErrUnsettled
	// ErrCorrupt means that the JVM's own data makes no sense.
	ErrCorrupt = target.ErrCorrupt
	// ErrUnreadable means that the process, the capture or the file does not hold the bytes asked for.
	ErrUnreadable = target.ErrUnreadable
	// ErrCutShort means that a core or snapshot has lost so much of its end that it cannot be opened.
	ErrCutShort = mapped.ErrCutShort
	// ErrClosed means that a JVM or a Session was used after Close, or a View or its objects after their function had returned.
	ErrClosed = errors.New("the JVM is no longer being read")
)

// PanicError is what a panic during a call becomes, once the JVM has been released.
type PanicError struct {
	// Value is what was passed to panic, and Stack where.
	Value any
	Stack string
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic while reading the JVM: %v", e.Value) }

func guarded[T any](f func() (T, error)) (result T, err error) {
	// A core is mapped, so one that is cut short while it is open would end the program with SIGBUS.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Value: value, Stack: string(debug.Stack())}
		}
	}()
	return f()
}
