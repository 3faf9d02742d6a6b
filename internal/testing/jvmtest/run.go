package jvmtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// A Result is what one run of jsa gave.
type Result struct {
	Args           []string
	Stdout, Stderr string
	Exit           int // -1 if a signal ended it
}

// String describes the run for a failure message.
func (r Result) String() string {
	const most = 2000
	return fmt.Sprintf("jsa %s: exit %d\nstdout: %.*s\nstderr: %.*s", strings.Join(r.Args, " "), r.Exit, most, r.Stdout, most, r.Stderr)
}

// Outcome holds the keys that every JSON result has. Embed it in the type of a result.
type Outcome struct {
	Complete bool     `json:"complete"`
	PauseMS  float64  `json:"pause_ms"`
	Warnings []string `json:"warnings"`
}

// Run runs jsa, whatever its exit code.
func Run(t T, args ...string) Result {
	t.Helper()
	jsa := Binary(t)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, jsa, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || ctx.Err() != nil {
		t.Fatalf("jsa %q: %v\n%s", args, errors.Join(err, ctx.Err()), &stderr)
	}
	if strings.Contains(stderr.String(), "WARNING: DATA RACE") {
		t.Fatalf("jsa %q:\n%s", args, &stderr)
	}
	return Result{Args: args, Stdout: stdout.String(), Stderr: stderr.String(), Exit: cmd.ProcessState.ExitCode()}
}

// Text runs jsa, which must exit with 0, and returns its stdout.
func Text(t T, args ...string) string {
	t.Helper()
	r := Run(t, args...)
	if r.Exit != 0 {
		t.Fatalf("%v", r)
	}
	return r.Stdout
}

// JSON runs jsa with --json and decodes its result, which must be complete and come with exit code 0.
func JSON[V any](t T, args ...string) V {
	t.Helper()
	r := Run(t, withJSON(args)...)
	if r.Exit != 0 || !Decode[Outcome](t, r).Complete {
		t.Fatalf("want a complete answer from %v", r)
	}
	return Decode[V](t, r)
}

// Decode decodes the stdout of a run, which must be exactly one JSON value.
func Decode[V any](t T, r Result) V {
	t.Helper()
	var v V
	if err := json.Unmarshal([]byte(r.Stdout), &v); err != nil {
		t.Fatalf("%v in %v", err, r)
	}
	return v
}

// Fails runs jsa without and with --json. Both runs must end with the exit code and one line on stderr,
// the first with nothing on stdout and the second with an error object. It returns the line.
func Fails(t T, exit int, args ...string) string {
	t.Helper()
	text, machine := Run(t, args...), Run(t, withJSON(args)...)
	for _, r := range []Result{text, machine} {
		if r.Exit != exit || strings.Count(withoutNextWarning(r.Stderr), "\n") != 1 {
			t.Fatalf("want exit %d and one line on stderr from %v", exit, r)
		}
	}
	if text.Stdout != "" {
		t.Fatalf("want nothing on stdout from %v", text)
	}
	failure := Decode[struct {
		Error struct {
			Code    json.RawMessage `json:"code"`
			Message string          `json:"message"`
		} `json:"error"`
	}](t, machine).Error
	if failure.Code == nil || failure.Message == "" || !strings.Contains(machine.Stderr, failure.Message) {
		t.Fatalf("want an error object with a code and the message of stderr from %v", machine)
	}
	return strings.TrimSpace(withoutNextWarning(text.Stderr))
}

// withoutNextWarning takes off the line with which every command begins on the next release.
func withoutNextWarning(stderr string) string {
	if first, rest, _ := strings.Cut(stderr, "\n"); strings.Contains(first, NextWarning) {
		return rest
	}
	return stderr
}

func withJSON(args []string) []string { return append(args[:len(args):len(args)], "--json") }
