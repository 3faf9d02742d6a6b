package invoker

import "os"

const oomScoreFile = "/proc/self/oom_score_adj"

// inheritedOOMScore is nil until the score is raised.
var inheritedOOMScore []byte

// VolunteerForOOMKill makes this process the OOM killer's first choice, ahead of the JVM. Call it once, at the start.
// Raising the score needs no privilege, and where the file is closed to us there is nothing else to do.
func VolunteerForOOMKill() {
	inheritedOOMScore, _ = os.ReadFile(oomScoreFile)
	_ = os.WriteFile(oomScoreFile, []byte("1000"), 0)
}

func restoreOOMScore() {
	if inheritedOOMScore != nil {
		_ = os.WriteFile(oomScoreFile, inheritedOOMScore, 0)
	}
}
