package main

import (
	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/whatis"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/target"
)

func whatisCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "whatis ADDRESS TARGET",
		Short:   "Say what lies at an address",
		Long:    `Name the object, class, method, code, stack, library or mapping that an address lies in.`,
		Example: `  jsa whatis 0x7ff8a1230 4242`,
		Args:    arguments("ADDRESS", "TARGET"),
		RunE: func(_ *cobra.Command, args []string) error {
			var address pointerFlag
			if err := address.Set(args[0]); err != nil {
				return usagef("%q is not an address: %v", args[0], err)
			}
			return answer(a, args[1], with(whatis.Take, target.Address(address.value)), render.Place)
		},
	}
}
