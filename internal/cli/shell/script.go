package shell

import (
	"bufio"
	"io"
	"strings"
)

// Input gives one line at a time, and io.EOF after the last.
type Input interface {
	ReadLine() (string, error)
}

type script struct{ in *bufio.Reader }

// Script reads lines with no prompt. It answers each before it asks for the next, so a program can hold a dialogue.
func Script(r io.Reader) Input { return script{bufio.NewReader(r)} }

func (s script) ReadLine() (string, error) {
	line, err := s.in.ReadString('\n')
	if err != nil && (err != io.EOF || line == "") {
		return "", err
	}
	const byteOrderMark = "\ufeff"
	return strings.TrimRight(strings.TrimPrefix(line, byteOrderMark), "\r\n"), nil
}
