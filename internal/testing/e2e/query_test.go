package e2e

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type queryResult struct {
	Rows    [][]any `json:"rows"`
	PauseMS float64 `json:"pause_ms"`
}

func TestQueryFindsWhatTheFixtureMade(t *testing.T) {
	answers := map[string]string{
		`select user, count(*), min(id) from "Ledger.Entry" where id >= 10 group by user`:                          "[[user-0 330 12] [user-1 330 10] [user-2 330 11]]",
		`select state, amount, at, hits, note, tag, paid, grade from Ledger.Entry where id = 7`:                    "[[CLOSED 7.25 1970-01-01T00:00:07Z 14 né€ 7 0 h]]",
		`select count(*) from Ledger.Entry e join Ledger.Entry p on e.previous = p._address where e.id = p.id + 1`: "[[999]]",
		`select path(value), get(value, '[0]') from entries('Ledger.BY_NAME') where key = 'first'`:                 `[[Ledger.BY_NAME["first"] <nil>]]`,
		`select sum(get(value, 'id')) from elements('Ledger.ALL')`:                                                 "[[499500]]",
		`select length, _retained = _size from byte[] where _value = 'a body'`:                                     "[[6 1]]",
		`select 9007199254740993, -9007199254740993`:                                                               "[[9007199254740993 -9007199254740993]]",
		`select field from referrers('Ledger.BODY')`:                                                               "[[Ledger.BODY]]",
	}
	jvmtest.Each(t, jvmtest.Matrix, func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Ledger", Flags: []string{"-Xmx64m"}})
		snapshot, dump := filepath.Join(t.TempDir(), "a.snap"), filepath.Join(t.TempDir(), "a.hprof")
		jvmtest.Text(t, "snapshot", "-o", snapshot, vm.Target())
		vm.Send(t, "dump "+dump)
		for _, target := range []string{vm.Target(), snapshot, dump} {
			ask, end := startShell(t, target)
			for sql, want := range answers {
				if r := ask(sql + ";"); fmt.Sprint(jvmtest.Decode[queryResult](t, r).Rows) != want {
					t.Errorf("%s: %s, want %s", target, r, want)
				}
			}
			address := jvmtest.Decode[queryResult](t, ask(`query "select _address from Ledger.Entry where id = 7"`)).Rows[0][0].(string)
			for _, line := range []string{"inspect " + address + ".user", "select user from Ledger.Entry where _address = " + address} {
				if r := ask(line); !strings.Contains(r.Stdout, `"user-1"`) {
					t.Error(r)
				}
			}
			end()
		}
		if got := jvmtest.Text(t, "query", "--csv", "select -id, note from Ledger.Entry where id = 7", vm.Target()); got != "\"'-id\",\"note\"\n-7,\"né€\"\n" {
			t.Errorf("the CSV is %q", got)
		}
	})
}

const endlessQuery = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"

// awaitWork waits until a process has used more CPU than all that comes before an endless query's loop takes.
func awaitWork(t *testing.T, pid int) {
	t.Helper()
	ticks := func() (user int) {
		fields := strings.Fields(string(readBytes(t, fmt.Sprintf("/proc/%d/stat", pid))))
		user, _ = strconv.Atoi(fields[13])
		return user
	}
	start := ticks()
	pollUntil(t, "the query to run", func() bool { return ticks() > start+70 })
}

func TestCtrlCEndsAQuery(t *testing.T) {
	vm := jvmtest.Any(t).Start(t, jvmtest.Fixture{Class: "Ledger", Flags: []string{"-Xmx64m"}})
	run := startJsa(t, "query", endlessQuery, vm.Target())
	awaitWork(t, run.Process.Pid)
	sendSignal(t, run.Process.Pid, unix.SIGINT)
	if r := run.result(t); r.Exit == 0 || r.Stdout != "" {
		t.Error(r)
	}

	c := openConsole(t, "xterm", vm.Target())
	c.edit(endlessQuery + "\r")
	awaitWork(t, c.cmd.Process.Pid)
	c.press(ctrlC)
	c.await("gave up: interrupted")
	c.await("jsa> ")
	c.enter("select sum(id) from Ledger.Entry", "499500")
	c.edit(ctrlD)
	c.checkEnd(0)
}

func TestQueryRefusesAMistakeWithNoPause(t *testing.T) {
	vm := jvmtest.Any(t).Start(t, jvmtest.Fixture{Class: "Ledger", Flags: []string{"-Xmx64m"}})
	for sql, exit := range map[string]int{
		"select * form Ledger.Entry": 2, "vacuum into 'x'": 2, "select nosuch(id) from Ledger.Entry": 2, "select * from Ledgr": 5, `select "usr" from Ledger.Entry`: 5,
	} {
		if r := jvmtest.Run(t, "query", "--json", sql, vm.Target()); r.Exit != exit || jvmtest.Decode[queryResult](t, r).PauseMS != 0 {
			t.Errorf("want exit code %d and no pause: %s", exit, r)
		}
	}
	if r := jvmtest.Run(t, "query", "--timeout", "1s", endlessQuery, vm.Target()); r.Exit != 6 || !strings.Contains(r.Stderr, "--timeout") {
		t.Error(r)
	}
}

func TestQueryReadsFramesAndLocals(t *testing.T) {
	const ofThread = ` from Thread t, %s(t._address) l where t.name = 'k-arguments' and method = 'arguments'`
	answers := map[string]string{
		"select class" + fmt.Sprintf(ofThread, "frames"):                                                                    "[[Variables]]",
		"select l.name, value, value_class" + fmt.Sprintf(ofThread, "locals") + " and l.name in ('i', 'd', 'text', 'none')": "[[i 42 <nil>] [d 0.875 <nil>] [text text java.lang.String] [none <nil> <nil>]]",
		"select length(bytes(value_address))" + fmt.Sprintf(ofThread, "locals") + " and l.name = 'array'":                   "[[28]]",
	}
	for _, args := range [][]string{nil, {"virtual"}} {
		vm := jvmtest.Need(t, "25").Start(t, jvmtest.Fixture{Class: "Variables", Flags: []string{"-Xmx64m", "-Xbatch"}, Args: args})
		for sql, want := range answers {
			r := jvmtest.Run(t, "query", "--json", sql, vm.Target())
			if got := jvmtest.Decode[queryResult](t, r); r.Exit != 0 || fmt.Sprint(got.Rows) != want || got.PauseMS == 0 {
				t.Errorf("%v: %s, want %s and a stated pause", args, r, want)
			}
		}
	}
}
