//go:build !filesonly

package main

import (
	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/trace"
)

func traceMethodsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "methods CLASS[.METHOD]",
		Short: "Show and time the calls of a class's methods",
		Long: `Show and time the calls of a class's methods, or of one. The JVM needs -XX:+DTraceMethodProbes. Every call of
any method then enters the kernel twice, so the trace ends by itself if that costs more than --max-overhead.`,
		Example: `  jsa trace methods com.acme.Cache.get 4242 --summary
  jsa trace methods Cache --max-overhead 0 -- java -jar app.jar`,
	}
	return a.traceKind(cmd, func(argument string) (trace.Kind, error) { return trace.NewMethods(argument) })
}
