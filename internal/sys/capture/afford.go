package capture

import (
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Afford fails with ErrNoRoom unless work that needs no copy can safely take so much memory.
func Afford(memory target.Size) error {
	if memory <= overhead {
		return nil
	}
	free, err := procfs.FreeMemory()
	if err != nil {
		return err
	}
	if own, err := procfs.OwnFootprint(); err == nil && memory > own.MappableLeft() {
		return target.Errorf(ErrNoRoom, "the analysis needs %d MB of memory, and ulimit -v or ulimit -d leaves %d MB: raise that limit", memory>>20, own.MappableLeft()>>20)
	}
	if overhead+memory <= clearRoom(free) {
		return nil
	}
	return target.Errorf(ErrNoRoom, "the analysis needs %d MB of memory, and only %d MB can safely be taken here: free some, run jsa outside the JVM's container, or raise its memory limit",
		(overhead+memory)>>20, clearRoom(free)>>20)
}
