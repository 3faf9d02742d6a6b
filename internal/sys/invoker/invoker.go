// Package invoker opens files and starts programs with the rights of the person who ran jsa, so that
// a sudoers rule or a file capability grants the reading of JVMs and nothing else. Every name that a
// user or a core file gives must go through it, even for a stat. For plain root it changes nothing.
package invoker

import (
	"os"
)

// Stat describes a file, as the invoking user.
func Stat(name string) (os.FileInfo, error) {
	return Do(func() (os.FileInfo, error) { return os.Stat(name) })
}
