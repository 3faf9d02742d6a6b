//go:build !linux || filesonly

package completion

import "context"

func runningJVMs(context.Context) []running { return nil }

func classNames(context.Context, string) []string { return nil }
