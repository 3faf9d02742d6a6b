package census

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/procfs"
)

// Diff is the change from one target to another.
type Diff struct {
	// Live is set when only reachable objects are compared.
	Live   bool     `json:"live"`
	A      Side     `json:"a"`
	B      Side     `json:"b"`
	Change Quantity `json:"change"`
	// Classes holds those that changed, by the size of the change in bytes, up or down.
	Classes []DiffRow `json:"classes"`
	// LeftOut is how many rows were cut from Classes.
	LeftOut int `json:"-"`
	// Notes are about both targets.
	Notes []string `json:"-"`
}

// Quantity is an Amount that may be negative.
type Quantity struct {
	Instances int64 `json:"instances"`
	Bytes     int64 `json:"bytes"`
}

func (a Quantity) minus(b Quantity) Quantity {
	return Quantity{a.Instances - b.Instances, a.Bytes - b.Bytes}
}

// Side is one of the targets.
type Side struct {
	Target string     `json:"target"`
	Host   string     `json:"host"`
	PID    procfs.PID `json:"pid,omitzero"`
	Quantity
	Complete bool    `json:"complete"`
	PauseMS  float64 `json:"pause_ms"`
}

// DiffRow is the classes of one name, whatever their loaders.
type DiffRow struct {
	Name   string   `json:"name"`
	A      Quantity `json:"a"`
	B      Quantity `json:"b"`
	Change Quantity `json:"change"`
}

// Target is an open JVM, and what the user called it.
type Target struct {
	Name string
	*attach.Session
}

// TakeDiff compares the reachable objects of two targets, or with garbage all objects. If either target
// cannot show its garbage, both leave it out.
func TakeDiff(ctx context.Context, a, b Target, garbage bool) (Diff, error) {
	r := Diff{Live: !garbage || !a.Walkable() || !b.Walkable()}
	if r.Live && garbage {
		r.Notes = []string{"garbage cannot be walked under ZGC or Shenandoah, so it is left out of both targets"}
	}
	if fieldmodel.Current(a.Settings()) != fieldmodel.Current(b.Settings()) {
		b.Warn("its pointers, headers or alignment differ from A's, so equal objects differ in size")
	}
	before, err := r.A.take(ctx, a, r.Live)
	if err != nil {
		return r, err
	}
	after, err := r.B.take(ctx, b, r.Live)
	r.Change, r.Classes = r.B.minus(r.A.Quantity), compare(before, after)
	return r, err
}

func (s *Side) take(ctx context.Context, t Target, live bool) ([]Row, error) {
	h, err := TakeHistogram(ctx, t.Session, live)
	// The other side needs the room.
	if err = errors.Join(err, t.Forget()); err != nil {
		return nil, fmt.Errorf("%s: %w", t.Name, err)
	}
	report := t.Report()
	*s = Side{
		Target: t.Name, Host: t.Host(), PID: t.PID(), Quantity: Quantity{h.TotalInstances, int64(h.TotalBytes)},
		Complete: report.Complete, PauseMS: float64(report.Pause.Round(time.Microsecond)) / float64(time.Millisecond),
	}
	return h.Classes, nil
}

// A hidden class's name ends in a slash and an address or hash. Before JDK 21 a lambda's also
// has a serial number, which depends on the order in which all lambdas were first used.
var incidental = regexp.MustCompile(`(\$\$Lambda)(?:\$[0-9]+)?(?:/\w+)?(;?)$|/\w+(;?)$`)

// stableName returns the part of a class's name that is the same in every JVM.
func stableName(name string) string { return incidental.ReplaceAllString(name, "$1$2$3") }

func compare(before, after []Row) (rows []DiffRow) {
	byName := map[string][2]Quantity{}
	for side, classes := range [][]Row{before, after} {
		for _, c := range classes {
			name := stableName(c.Name)
			sums := byName[name]
			sums[side].Instances += c.Instances
			sums[side].Bytes += int64(c.Bytes)
			byName[name] = sums
		}
	}
	for name, sums := range byName {
		if a, b := sums[0], sums[1]; a != b {
			rows = append(rows, DiffRow{name, a, b, b.minus(a)})
		}
	}
	size := func(r DiffRow) int64 { return max(r.Change.Bytes, -r.Change.Bytes) }
	slices.SortFunc(rows, func(a, b DiffRow) int { return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(a.Name, b.Name)) })
	return rows
}

// JoinReports makes one report of those of the targets A and B, and of the notes about both.
func JoinReports(a, b attach.Report, notes []string) attach.Report {
	label := func(ofA, ofB []string) (lines []string) {
		for _, line := range ofA {
			lines = append(lines, "A: "+line)
		}
		for _, line := range ofB {
			lines = append(lines, "B: "+line)
		}
		return lines
	}
	return attach.Report{
		Complete: a.Complete && b.Complete, Pause: a.Pause + b.Pause, Stops: a.Stops + b.Stops,
		Warnings: label(a.Warnings, b.Warnings), Notes: append(label(a.Notes, b.Notes), notes...),
	}
}
