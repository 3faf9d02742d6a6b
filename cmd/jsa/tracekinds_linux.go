//go:build !filesonly

package main

import (
	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/trace"
)

// traceKinds lists every kind of trace, in the order of the help text.
var traceKinds = []func(*app) *cobra.Command{
	plainKind("gc", "Show each pause of the collector, with the heap's sizes", func(string) trace.Kind { return &trace.GC{} }),
	plainKind("safepoints", "Show each time that the JVM stops its threads", func(string) trace.Kind { return &trace.Safepoints{} }),
	traceAllocCommand,
	traceMethodsCommand,
	plainKind("syscall NAME", "Show the stack at each call of libc's wrapper for a system call", func(name string) trace.Kind { return &trace.Syscall{Name: name} }),
	plainKind("classes", "Show classes being loaded, initialized and unloaded", func(string) trace.Kind { return &trace.Classes{} }),
	plainKind("monitors", "Show contention for locks, and wait and notify", func(string) trace.Kind { return &trace.Monitors{} }),
	plainKind("threads", "Show threads starting and ending", func(string) trace.Kind { return &trace.Threads{} }),
	plainKind("jni [PATTERN]", "Show and count the calls of JNI functions", func(pattern string) trace.Kind { return &trace.JNI{Pattern: pattern} }),
	plainKind("probe PATTERN", "Show any probes of 'jsa probes', with their arguments", func(pattern string) trace.Kind { return &trace.AnyProbe{Pattern: pattern} }),
}

// plainKind is the command of a kind that has no flags of its own.
func plainKind(use, short string, kind func(argument string) trace.Kind) func(*app) *cobra.Command {
	return func(a *app) *cobra.Command {
		return a.traceKind(&cobra.Command{Use: use, Short: short}, func(argument string) (trace.Kind, error) { return kind(argument), nil })
	}
}
