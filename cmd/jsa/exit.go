package main

import (
	"cmp"
	"errors"
	"syscall"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/layout"
	"github.com/jsa-tools/jsa/internal/analysis/query"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/format/mapped"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/internal/sys/invoker"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

type exitCode int

// Scripts rely on these numbers.
const (
	exitOK exitCode = iota
	exitFailure
	exitUsage
	exitAccess
	exitNoTarget
	exitNoSuch
	exitPartial
)

// exitReaderGone is what a shell reports of any program that writes to a closed pipe.
var exitReaderGone = exitCode(invoker.SignalCode(syscall.SIGPIPE))

var errUsage = errors.New("wrong usage")

// exitCodes is searched in order, since an error can match several sentinels.
var exitCodes = []struct {
	kind error
	code exitCode
}{
	{errUsage, exitUsage},
	{attach.ErrNotLive, exitUsage},
	{heap.ErrAmbiguous, exitUsage},
	{classname.ErrSyntax, exitUsage},
	{query.ErrInvalid, exitUsage},
	{layout.ErrNoConversion, exitUsage},
	{target.ErrAccess, exitAccess},
	{target.ErrNotFound, exitNoTarget},
	{vmstructs.ErrNotHotSpot, exitNoTarget},
	{vmstructs.ErrStarting, exitNoTarget},
	{target.ErrTimeLimit, exitPartial},
	{mapped.ErrCutShort, exitPartial},
	{heap.ErrUnsettled, exitPartial},
	{heap.ErrNoSuch, exitNoSuch},
	{heap.ErrNull, exitNoSuch},
}

func exitCodeOf(err error) exitCode {
	for _, e := range exitCodes {
		if errors.Is(err, e.kind) {
			return e.code
		}
	}
	return exitFailure
}

// finish states the warnings, the pause and the error, if any. Failing to print them changes nothing.
func (a *app) finish(err error) exitCode {
	if errors.Is(err, syscall.EPIPE) {
		// A reader such as head leaves on purpose, so that needs no message.
		_ = render.Notes(a.stderr, a.source, a.report, nil)
		return exitReaderGone
	}
	_ = render.Notes(a.stderr, a.source, a.report, err)
	switch {
	case err != nil:
		code := exitCodeOf(err)
		if damaged := !a.report.Complete && len(a.report.Warnings) > 0; damaged && code == exitFailure && errors.Is(err, target.ErrUnreadable) {
			// A file that is cut short has lost what the command needs.
			code = exitPartial
		}
		if _, shown := errors.AsType[shownError](err); a.json && !shown {
			_ = render.ErrorJSON(a.stdout, int(code), err, cmp.Or(a.source, onThisHost(0)), a.report, a.jsonLines)
		}
		return code
	case !a.report.Complete:
		return exitPartial
	}
	return exitOK
}

// shownError is a failure that the printed result has explained, so it gets no error object.
type shownError struct{ error }

func (e shownError) Unwrap() error { return e.error }
