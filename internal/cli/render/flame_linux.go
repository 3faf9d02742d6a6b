//go:build !filesonly

package render

import (
	"github.com/jsa-tools/jsa/internal/analysis/profile"
	"github.com/jsa-tools/jsa/internal/attach"
)

// ProfileFlame describes a profile that has just been taken of a JVM.
func ProfileFlame(jvm *attach.Session, r profile.Result) Flame {
	f := Flame{
		Source: Source{Host: jvm.Host(), PID: jvm.PID()}, Stacks: r.Stacks, Outcome: jvm.Report(), Title: "CPU profile",
		About:   "A frame is as wide as the time that threads ran in it and in all that it called.",
		IfEmpty: "No thread was seen running Java code. --wall samples those that wait as well.",
	}
	if r.Wall {
		f.Title, f.About = "Wall-clock profile", "A frame is as wide as the time that threads spent in it and in all that it called, running or waiting."
	}
	if r.Wall || r.Lost > 0 {
		f.IfEmpty = "No stack could be read in that time."
	}
	return f
}
