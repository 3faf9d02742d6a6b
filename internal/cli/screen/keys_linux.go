//go:build !filesonly

package screen

import (
	"io"
	"regexp"
)

// Key is what a key sends, or one of the constants for a key that terminals send in several ways.
type Key string

// The keys that are no letter.
const (
	Up       Key = "\x1b[A"
	Down     Key = "\x1b[B"
	Home     Key = "\x1b[H"
	End      Key = "\x1b[F"
	PageUp   Key = "\x1b[5~"
	PageDown Key = "\x1b[6~"
	Enter    Key = "\n"
	Escape   Key = "\x1b"
	CtrlZ    Key = "\x1a"
)

var synonyms = map[Key]Key{
	"\x1bOA": Up, "\x1bOB": Down, "\r": Enter, "\x1bOM": Enter,
	"\x1bOH": Home, "\x1b[1~": Home, "\x1b[7~": Home, "\x1bOF": End, "\x1b[4~": End, "\x1b[8~": End,
}

// readKeys takes a sequence as a whole, known or not, so that its last letter is no command. A terminal sends each in one piece.
func readKeys(keyboard io.Reader, keys chan<- Key) {
	defer close(keys)
	oneKey := regexp.MustCompile(`(?s)\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|.`)
	for buffer := make([]byte, 4096); ; {
		n, err := keyboard.Read(buffer)
		for _, sent := range oneKey.FindAll(buffer[:n], -1) {
			key := Key(sent)
			if usual, known := synonyms[key]; known {
				key = usual
			}
			keys <- key
		}
		if err != nil {
			return
		}
	}
}
