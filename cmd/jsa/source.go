package main

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/procfs"
)

// onThisHost names a process of this machine, or with the pid 0 the machine alone.
func onThisHost(pid procfs.PID) render.Source {
	host, _ := os.Hostname()
	return render.Source{Host: host, PID: pid}
}

func sourceOf(jvm *attach.Session) render.Source {
	return render.Source{Host: jvm.Host(), PID: jvm.PID()}
}

// unopened names a target that could not be opened, as far as its name and the failure tell.
func unopened(name string, failure error) render.Source {
	if jvm, ok := errors.AsType[*attach.NamedError](failure); ok {
		return onThisHost(jvm.PID)
	}
	pid, err := strconv.ParseUint(strings.TrimSpace(name), 10, 31)
	if err != nil {
		return onThisHost(0)
	}
	return onThisHost(procfs.PID(pid))
}
