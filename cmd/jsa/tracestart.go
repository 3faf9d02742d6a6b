package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/trace"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/internal/sys/launch"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/procfs"
)

func (a *app) say(format string, args ...any) {
	page := render.NewPage(a.stderr)
	page.Linef("jsa: %s", fmt.Sprintf(format, args...))
	_ = page.Flush() // a closed stderr must not end the trace
}

// launch starts a JVM, traces it from its first instruction, and waits for it.
func (t *tracing) launch(command []string, kind trace.Kind) error {
	a := t.app
	if t.resume {
		return usagef("--resume is for a JVM that something else has started: give its pid")
	}
	// A refusal must come before anything runs, or --sudo would run it twice.
	if err := uprobe.Check(); err != nil {
		return err
	}
	a.sudo = false
	needed, wanted := trace.Flags(kind)
	command, _ = launch.WithFlags(command, wanted)
	command, leftOut := launch.WithFlags(command, needed)
	// This line also tells a jsa that ran sudo that all further output, and the exit code, are not sudo's.
	a.say("starting %s", strings.Join(command, " "))
	warn := func(message string) { a.say("warning: %s", message) }
	for _, message := range leftOut {
		warn(message)
	}
	stdout := os.Stdout
	if a.json {
		stdout = os.Stderr
	}
	jvm, err := launch.Start(command, stdout, warn)
	if err != nil {
		return err
	}
	a.source = onThisHost(jvm.PID)
	session, err := trace.OpenStarting(jvm.PID, launch.Options(jvm.PID))
	if err == nil {
		err = t.run(session, kind, func() error {
			jvm.Release()
			a.jvmExit = jvm.Wait
			return nil
		})
		session.Close()
	}
	if a.jvmExit == nil {
		jvm.Abort()
	}
	return err
}

// attachStarting traces a JVM that has not got far, as under PauseAtStartup. starting is why it could not be opened.
func (t *tracing) attachStarting(name string, kind trace.Kind, starting error) error {
	number, err := strconv.Atoi(strings.TrimSpace(name))
	if err != nil {
		return starting
	}
	pid := procfs.PID(number)
	options := launch.Options(pid)
	session, err := trace.OpenStarting(pid, options)
	if err != nil {
		return err
	}
	defer session.Close()
	if !t.resume {
		session.Warn("the JVM has not started yet: if it waits under PauseAtStartup, " + remedy.Resume.Error())
		return t.run(session, kind, nil)
	}
	if err := uprobe.Check(); err != nil {
		return err
	}
	file, err := launch.FindPauseFile(pid, launch.NamedPauseFile(options))
	if err != nil {
		return err
	}
	return t.run(session, kind, file.Remove)
}
