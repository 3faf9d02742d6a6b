//go:build !filesonly

package main

import (
	"strconv"
	"strings"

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
	overhead := cmd.Flags().String("max-overhead", "25%", "end the trace if the probes keep taking this `percentage` of one core; 0 for no limit")
	return a.traceKind(cmd, func(argument string) (trace.Kind, error) {
		percent, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(*overhead), "%"), 64)
		const most = 100_000
		if valid := err == nil && percent >= 0 && percent <= most; !valid {
			return nil, usagef("--max-overhead takes a percentage of one core, such as 25%%, and got %q", *overhead)
		}
		return trace.NewMethods(argument, percent)
	})
}
