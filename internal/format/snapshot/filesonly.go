//go:build !linux || filesonly

package snapshot

import (
	"os"

	"github.com/jsa-tools/jsa/target"
)

// openIfSame gives nothing, since only a process has inodes. A core fills its gaps by itself.
func openIfSame(target.Target, target.Mapping) *os.File { return nil }
