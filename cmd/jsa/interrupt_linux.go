//go:build !filesonly

package main

import (
	"context"
	"os/signal"
	"syscall"
	"time"
)

// echoTime is for how long further signals count as the first. One that is sent to a process group
// also comes by way of each parent that passes signals on: timeout, sudo, or jsa itself under ulimit.
const echoTime = 500 * time.Millisecond

// untilInterrupt returns a context that Ctrl-C or SIGTERM ends, so that a command can still give its result.
// A second Ctrl-C ends jsa at once, as does a first one after done has been called.
func untilInterrupt(parent context.Context) (ctx context.Context, done func()) {
	ctx, stop := signal.NotifyContext(parent, syscall.SIGINT, syscall.SIGTERM)
	context.AfterFunc(ctx, func() { time.AfterFunc(echoTime, stop) })
	return ctx, func() {
		if ctx.Err() == nil {
			stop()
		}
	}
}
