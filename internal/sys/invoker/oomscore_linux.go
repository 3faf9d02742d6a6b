//go:build !filesonly

package invoker

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

const oomScoreFile = "/proc/self/oom_score_adj"

// These are nil until the score is raised. The file stays open, since it may not open again.
var (
	oomScore          *os.File
	inheritedOOMScore []byte
)

// VolunteerForOOMKill makes this process the OOM killer's first choice, ahead of the JVM. Call it once, at the start.
// Raising the score needs no privilege, and where the file is closed to us there is nothing else to do.
func VolunteerForOOMKill() {
	inheritedOOMScore, _ = os.ReadFile(oomScoreFile)
	if oomScore = openOOMScore(); oomScore != nil {
		_, _ = oomScore.WriteString("1000")
	}
}

func openOOMScore() *os.File {
	file, err := os.OpenFile(oomScoreFile, os.O_WRONLY, 0)
	dumpable, _ := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0)
	if errors.Is(err, fs.ErrPermission) && dumpable != 1 && os.Getuid() == os.Geteuid() && os.Getgid() == os.Getegid() {
		// A file capability makes the process non-dumpable, which gives its files in /proc to root.
		// Nothing has been read yet, and the capability itself keeps the user's debuggers out meanwhile.
		_ = unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0)
		file, _ = os.OpenFile(oomScoreFile, os.O_WRONLY, 0)
		_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	}
	return file
}

func restoreOOMScore() {
	if oomScore != nil && inheritedOOMScore != nil {
		_, _ = oomScore.Write(inheritedOOMScore)
	}
}
