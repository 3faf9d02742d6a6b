package shell

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/peterh/liner"
	"golang.org/x/term"
)

const prompt = "jsa> "

// Completer lists what the word that is being typed could become, given the words before it.
// One that ends in a space is whole. They reach the terminal as they are.
type Completer func(before []string, typed string) []string

// Terminal is the Input of a person. Between two lines the terminal is in the mode in which it was found.
type Terminal struct {
	// editor is nil where the terminal cannot edit, or stdout goes elsewhere. Then plain reads.
	editor          *liner.State
	editing, normal liner.ModeApplier
	restoreSize     func()
	plain           Input

	interrupts chan os.Signal
}

// SignalError means that a signal other than Ctrl-C came at the prompt.
type SignalError struct{ syscall.Signal }

func (e SignalError) Error() string { return e.String() }

// OpenTerminal returns nil if stdin is no terminal. Until Close, Ctrl-C does not end the process.
func OpenTerminal(complete Completer) *Terminal {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}
	t := &Terminal{interrupts: make(chan os.Signal, 1)}
	signal.Notify(t.interrupts, os.Interrupt)
	var err error
	if t.normal, err = liner.TerminalMode(); err != nil || !liner.TerminalSupported() || !term.IsTerminal(int(os.Stdout.Fd())) {
		t.plain = Script(os.Stdin)
		return t
	}
	t.restoreSize = assumeSize()
	t.editor = liner.NewLiner()
	if t.editing, err = liner.TerminalMode(); err != nil {
		t.editing = t.normal
	}
	t.editor.SetCtrlCAborts(true)
	t.editor.SetTabCompletionStyle(liner.TabPrints)
	t.editor.SetWordCompleter(complete.at)
	return t
}

// Close gives the terminal back.
func (t *Terminal) Close() {
	if t.editor != nil {
		_ = t.editor.Close()
		t.restoreSize()
	}
	signal.Stop(t.interrupts)
}

// ReadLine implements Input. Ctrl-C gives an empty line.
func (t *Terminal) ReadLine() (line string, err error) {
	select {
	case <-t.interrupts: // It was meant for the last command.
	default:
	}
	if t.editor == nil {
		line, err = t.readPlain()
	} else {
		line, err = t.edit()
	}
	if errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr)
	}
	return line, err
}

type typedLine struct {
	text string
	err  error
}

func inBackground(read func() (string, error)) <-chan typedLine {
	done := make(chan typedLine, 1)
	go func() {
		text, err := read()
		done <- typedLine{text, err}
	}()
	return done
}

func (t *Terminal) readPlain() (string, error) {
	fmt.Fprint(os.Stderr, prompt)
	for done := inBackground(t.plain.ReadLine); ; {
		select {
		case line := <-done:
			return line.text, line.err
		case <-t.interrupts:
			fmt.Fprint(os.Stderr, "\n"+prompt)
		}
	}
}

func (t *Terminal) edit() (string, error) {
	// Dying of these would leave the terminal with no echo.
	fatal := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) {
			signal.Notify(fatal, s)
		}
	}
	defer signal.Stop(fatal)
	if err := t.editing.ApplyMode(); err != nil {
		return "", err
	}
	defer func() { _ = t.normal.ApplyMode() }()
	select {
	case s := <-fatal:
		return "", SignalError{s.(syscall.Signal)}
	case line := <-inBackground(func() (string, error) { return t.editor.Prompt(prompt) }):
		if errors.Is(line.err, liner.ErrPromptAborted) {
			return "", nil
		}
		if strings.TrimSpace(line.text) != "" {
			t.editor.AppendHistory(line.text)
		}
		return line.text, line.err
	}
}

// at is a liner.WordCompleter. The cursor counts runes.
func (complete Completer) at(line string, cursor int) (head string, choices []string, tail string) {
	runes := []rune(line)
	head, tail = string(runes[:cursor]), string(runes[cursor:])
	words, open := scan(head)
	typed := ""
	if last := len(words) - 1; last >= 0 && words[last].end == len(head) {
		w := words[last]
		// What is offered needs no quotes, but one that is open stays for the user to close.
		if words, typed, head = words[:last], w.text, head[:w.start]; open != 0 && line[w.start] == open {
			head += string(open)
		}
	}
	var before []string
	for _, w := range words {
		before = append(before, w.text)
	}
	choices = complete(withoutProgram(before), typed)
	if open != 0 || strings.HasPrefix(tail, " ") {
		for i := range choices {
			choices[i] = strings.TrimSuffix(choices[i], " ")
		}
	}
	return head, choices, tail
}
