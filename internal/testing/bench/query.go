package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// benchQuery filters a class of a million instances, at the usual size, and groups the half that is left by a String.
func benchQuery(b *bench) {
	sessions := b.objects / 50
	vm := b.startCrowd(jvmtest.G1, b.objects)
	vm.Send(b, fmt.Sprint("sessions ", sessions))
	sql := fmt.Sprintf(`select sum(n) from (select user, count(*) n from "Crowd.Session" where created < %d group by user)`, sessions/2)
	results := b.compare(b.on(vm, "query", "--csv", sql), b.on(vm, "histo", "--live"))
	query, histo := results[0], results[1]
	if !strings.HasSuffix(query.stdout, fmt.Sprintf("\n%d\n", sessions/2)) {
		b.Fatalf("the query counts %s, but there are %d", query.stdout, sessions/2)
	}
	heading("query: %d of %d objects, G1", sessions, b.objects)
	show("jsa query, a filter and GROUP BY", query)
	show("jsa histo --live", histo)
	atMost("wall time, query / histo --live", query.wall/histo.wall, 1.5)
}

const emptyQueryCommand = `package main

import "github.com/spf13/cobra"

func queryCommand(*app) *cobra.Command { return &cobra.Command{Use: "query"} }
`

// withoutEngine builds a jsa that runs no query, so that the linker leaves SQLite out.
func (b *bench) withoutEngine() string {
	must := func(err error) {
		if err != nil {
			b.Fatalf("cannot build jsa without SQLite: %v", err)
		}
	}
	dir, err := os.MkdirTemp("", "jsa-bench")
	must(err)
	b.Cleanup(func() { _ = os.RemoveAll(dir) })
	source, overlay, program := filepath.Join(dir, "query.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "jsa")
	replaced, err := json.Marshal(map[string]map[string]string{"Replace": {"cmd/jsa/query.go": source}})
	must(err)
	must(os.WriteFile(source, []byte(emptyQueryCommand), 0o600))
	must(os.WriteFile(overlay, replaced, 0o600))
	b.program("env", "CGO_ENABLED=0", "go", "build", "-buildvcs=false", "-overlay", overlay, "-o", program, "./cmd/jsa")()
	if strings.Contains(b.program("go", "tool", "nm", program)().stdout, "sqlite3VdbeExec") {
		b.Fatalf("SQLite is linked though no command uses it")
	}
	return program
}
