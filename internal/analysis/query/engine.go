package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"unsafe"

	"github.com/ncruces/go-sqlite3"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/lookup/wellknown"
	"github.com/jsa-tools/jsa/target"
)

// engine is one run of one statement. While that is only checked it has no index, and at first no heap.
type engine struct {
	Query
	ctx  context.Context
	heap *heap.Heap
	ix   *heap.Index

	db     *sqlite3.Conn
	tables []*classTable
	// failure is what a table or function has failed with. SQLite would keep only its text.
	failure   error
	metDamage bool

	// outside has the objects that cells have named and the index lacks, since they are only weakly held.
	outside    map[target.Address]bool
	routes     map[string]*route
	textTests  textTests
	runaway    runaway
	known      *wellknown.Reader
	recent     *recentCells
	dominators *heap.Dominators
	namer      *holders.Namer
}

// checkMemory is enough to compile any statement.
const checkMemory = 64 << 20

func checkSyntax(s Statement) error {
	return (&engine{ctx: context.Background(), Query: Query{Statement: s}}).check()
}

func (e *engine) check() error {
	e.Memory = checkMemory
	return e.with(e.Statement.tokens.String(), func(*sqlite3.Stmt) error { return nil })
}

func (e *engine) run() (result Result, _ error) {
	// The index alone would miss what is weakly held.
	isObject := func(a target.Address) bool { return !e.ix.At(a).IsNull() }
	err := e.with(e.Statement.withAddresses(isObject), func(stmt *sqlite3.Stmt) error {
		for i := range stmt.ColumnCount() {
			result.Columns = append(result.Columns, stmt.ColumnName(i))
		}
		var used target.Size
		for stmt.Step() {
			row := make([]Cell, len(result.Columns))
			for i := range row {
				row[i] = cellOf(stmt.ColumnValue(i))
				used += target.Size(len(row[i].Text)) + target.Size(unsafe.Sizeof(row[i]))
			}
			if used += 2 * target.Size(unsafe.Sizeof(row)); used > e.Memory {
				return e.outgrown()
			}
			result.Rows = append(result.Rows, row)
			if err := e.runaway.check(len(result.Rows)); err != nil {
				return err
			}
		}
		e.warnOfRoutes()
		e.warnOfTextTests()
		e.warnOfNullTests()
		return e.explain(stmt.Err())
	})
	if err != nil {
		return Result{}, err
	}
	return result, nil
}

func (e *engine) outgrown() error {
	return fmt.Errorf("the query needs more than the %d MB of memory that it may take: narrow it with WHERE or LIMIT", e.Memory>>20)
}

// with compiles the SQL on a connection of its own, and calls use.
func (e *engine) with(sql string, use func(*sqlite3.Stmt) error) (err error) {
	defer func() {
		// The library panics where SQLite's memory is used up.
		switch cause := recover(); {
		case cause == nil:
		case fmt.Sprint(cause) == sqlite3.NOMEM.Error():
			err = e.outgrown()
		case cause == syscall.ENOMEM:
			err = fmt.Errorf("cannot get %d MB of memory for the query: %w", e.Memory>>20, syscall.ENOMEM)
		default:
			panic(cause)
		}
	}()
	if e.db, err = sqlite3.OpenContext(sqlite3.WithMaxMemory(e.ctx, int64(e.Memory)), ":memory:"); err != nil {
		return e.explain(err)
	}
	defer e.db.Close()
	e.db.SetInterrupt(e.ctx)
	if err := errors.Join(e.db.CreateCollation(timeOrder, compareTimes), e.addFunctions(), e.addListings(), confine(e.db)); err != nil {
		return e.explain(err)
	}
	stmt, err := e.compile(sql)
	if stmt == nil {
		return err
	}
	defer stmt.Close()
	if !stmt.ReadOnly() {
		return errWrites
	} else if stmt.BindCount() > 0 {
		return invalid("a query has no parameters: write the value in place of %s", cmp.Or(stmt.BindName(1), "?"))
	}
	return use(stmt)
}

// confine leaves a connection nothing but to select. This build of SQLite loads no extensions, has no
// functions on files, and never takes a name in double quotes for a string.
func confine(db *sqlite3.Conn) error {
	db.Limit(sqlite3.LIMIT_ATTACHED, 0)
	// A large sort would otherwise spill the heap's values into a file.
	if err := db.Exec("PRAGMA temp_store = MEMORY"); err != nil {
		return err
	}
	return db.SetAuthorizer(func(action sqlite3.AuthorizerActionCode, table, _, _, _ string) sqlite3.AuthorizerReturnCode {
		reads := action == sqlite3.AUTH_READ && !strings.HasPrefix(strings.ToLower(table), "pragma_")
		if reads || action == sqlite3.AUTH_SELECT || action == sqlite3.AUTH_FUNCTION || action == sqlite3.AUTH_RECURSIVE {
			return sqlite3.AUTH_OK
		}
		return sqlite3.AUTH_DENY
	})
}

// compile adds each class that SQLite misses as a table. With no heap it ends at the first, which is after the parsing.
func (e *engine) compile(sql string) (*sqlite3.Stmt, error) {
	for {
		stmt, _, err := e.db.Prepare(sql)
		name, missing := strings.CutPrefix(messageOf(err), "no such table: ")
		if !missing || e.hasTable(name) {
			return stmt, e.explain(err)
		}
		if e.heap == nil {
			return nil, nil
		}
		if err := e.addClass(name); err != nil {
			return nil, err
		}
	}
}

// addTable makes a table known by its name, with no CREATE.
func (e *engine) addTable(name string, columns []string, table sqlite3.VTab) error {
	//nolint:staticcheck // the method that replaces it needs Go 1.27
	return sqlite3.CreateModule(e.db, name, nil, func(db *sqlite3.Conn, _, _, _ string, _ ...string) (sqlite3.VTab, error) {
		return table, db.DeclareVTab("CREATE TABLE x(" + strings.Join(columns, ", ") + ")")
	})
}

// fail notes an error on its way into SQLite.
func (e *engine) fail(err error) error {
	e.failure = cmp.Or(e.failure, err)
	return err
}
