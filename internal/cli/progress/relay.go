package progress

import (
	"io"
	"io/fs"
	"os"
)

// relayMode marks a pipe whose reader copies it to a terminal. The mark has to be on the pipe itself,
// because sudo clears the environment, and a sudoers rule may allow no further flag.
const relayMode = fs.ModeNamedPipe | 0o700

// Relay returns a pipe for the stderr of another jsa, which the caller copies to out.
// If out is a terminal, that jsa shows its progress.
func Relay(out io.Writer) (r, w *os.File, err error) {
	if r, w, err = os.Pipe(); err == nil && IsTerminal(out) {
		_ = w.Chmod(relayMode.Perm()) // only the progress line depends on it
	}
	return r, w, err
}

func isRelay(out io.Writer) bool {
	file, ok := out.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode() == relayMode
}
