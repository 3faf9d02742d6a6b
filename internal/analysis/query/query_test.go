package query_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/query"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

const testMemory = 16 << 20

// ask joins cells with | and rows with a space.
func ask(ctx context.Context, ix *heap.Index, q query.Query, sql string) (_ string, err error) {
	if q.Statement, err = query.Parse(sql); err != nil {
		return "", err
	}
	q.Memory = testMemory
	result, err := query.RunIn(ctx, ix, q)
	var rows []string
	for _, row := range result.Rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, cell.String())
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return strings.Join(rows, " "), err
}

func check(t *testing.T, ix *heap.Index, answers map[string]string) {
	t.Helper()
	for sql, want := range answers {
		if got, err := ask(t.Context(), ix, query.Query{}, sql); got != want || err != nil {
			t.Errorf("%s\n got %q, %v\nwant %q", sql, got, err, want)
		}
	}
	if said := slices.DeleteFunc(slices.Clone(ix.Warnings), func(w string) bool { return strings.Contains(w, "NaN") }); len(said) > 0 {
		t.Errorf("right queries got the warnings %q", said)
	}
}

// shop has the sessions of ann, bob and ann again, who is an Admin there, and one that is garbage.
func shop(b *heaptest.Builder) (first, cart target.Address) {
	b.Class("app.Cart", "items")
	b.Class("app.Session", "user", "cart", "id:J", "score:F")
	b.Class("app.Admin", "extends app.Session", "role")
	cart = b.New("app.Cart", b.ArrayList(4, b.String("tea"), b.Integer(7), 0))
	first = b.SetBits(b.New("app.Session", b.String("ann"), cart), "id", 1)
	b.SetBits(first, "score", int64(math.Float32bits(0.1)))
	second := b.SetBits(b.New("app.Session", b.String("bob")), "id", int64(first))
	b.SetBits(second, "score", int64(math.Float32bits(float32(math.NaN()))))
	admin := b.SetBits(b.New("app.Admin", b.String("ann"), 0, b.String("root")), "id", -3)
	b.New("app.Session", b.String("garbage"))
	b.Static("app.Main.SESSIONS", b.HashMap(1, b.String("a"), first, b.String("b"), second))
	b.Static("app.Admins.ONLY", admin)
	b.Static("app.Numbers.ALL", b.Primitives(heap.Short, 5, -6))
	return first, cart
}

func TestTablesAndFunctions(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		first, cart := shop(b)
		check(t, b.Index(t, heap.Live), map[string]string{
			`select sum(id < 1), sum(id = 1), count(*) from Session where id >= -3 and id <= 1`:                       "1|1|2",
			`select id from Session where id > -3 and id < 2 and id > '0' and id < 1.5`:                               "1",
			`select a.id, b.id from Session a left join Session b on b.id = -3 and a.id > 0 where a.id < 2`:           "1|-3 -3|null",
			`select user, count(*) from "Session" group by user order by 2 desc`:                                      "ann|2 bob|1",
			"select _class from app.Session where user like ‘A%’\u00a0and id < 0; -- note":                            "app.Admin",
			`SELECT * FROM “app/Session” WHERE ID = '1';;`:                                                            fmt.Sprintf("%v|ann|%v|1|0.1", first, cart),
			`select _size, _retained, retained(_address) from Session where score = 0.1`:                              fmt.Sprintf("%d|%d|%[2]d", b.SizeOf(first), b.SizeOf(b.Retained()[first]...)),
			`select score, get(_address, 'role'), get(cart, 'items[0]') from Session`:                                 "0.1|null|tea null|null|null 0|root|null",
			`select path(_address) from Cart`:                                                                         `app.Main.SESSIONS["a"].cart`,
			`select id from Session where _class in ('app.Admin', 'app.Cart')`:                                        "-3",
			`select s.user from Cart c join Session s on s.cart = c._address`:                                         "ann",
			`select c._address from Session s left join Cart c on s.cart = c._address`:                                cart.String() + " null null",
			`select count(*) from app.Cart c, app.Session s, short[] where s.cart = c._address order by s.id, s.user`: "1",
			`select count(*) from Session a cross join Session b on a.user = b.user`:                                  "5",
			`select count(*) from (values ('1'), (1.0), ('-3')) cross join Session on id = column1`:                   "3",
			`select count(*) from (values ('ANN'), ('BOB')) cross join Session on user = column1 collate nocase`:      "3",
			`select s._value from Admin a join String s on s._address = address(a._address, 'role')`:                  "root",
			`select key, get(value, 'user') from entries('app.Main.SESSIONS') order by key`:                           "a|ann b|bob",
			`select position, e.value from Session s, elements(s.cart, 'items') e`:                                    "0|tea 1|7 2|null",
			`select position from Cart c, elements(c.items) where value = 'tea'`:                                      "0",
			`select id from (select 'n' || id as id from Session) where id = 'n1'`:                                    "n1",
			`select length, e.value from short[] a, elements(a._address) e`:                                           "2|5 2|-6",
			`select r._address, r._class, field from Cart c, referrers(c._address) r`:                                 first.String() + "|app.Session|cart",
			`select get('app.Admins.ONLY.id'), get(null, 'x'), '“;”', 6 & 0x2`:                                        "-3|null|“;”|2",
		})
	})
}

func TestAddressesAsPeopleTypeThem(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	first, cart := shop(b)
	ix := b.Index(t, heap.Live)
	for _, form := range []string{"%#x", "'%#x'", "0X%016X", "'0x%016X'", "'app.Session @%#x'"} {
		s, c := fmt.Sprintf(form, uint64(first)), fmt.Sprintf(form, uint64(cart))
		check(t, ix, map[string]string{
			"select id from Session where _address=" + s:                     "1",
			"select id from Session where _address in (" + c + "," + s + ")": "1",
			"select id from Session where cart = " + c + " or id = 99":       "1",
			"select count(*) from Session where _address != " + s:            "2",
			"select count(*) from Session where _address > " + s:             "2",
			"select count(*) from Cart where _address = " + s:                "0",
			"select get(" + s + ", 'user')":                                  "ann",
		})
	}
	check(t, ix, map[string]string{
		fmt.Sprintf("select user from Session where id = %v", first):       "bob",
		fmt.Sprintf("select user from Session where %v = _address", first): "ann",
		fmt.Sprintf("select %v + 1", first):                                fmt.Sprint(uint64(first) + 1),
	})
}

func TestAWeaklyHeldObjectIsInNoTableButCanBeRead(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	b.Class("app.Key", "name")
	key := b.New("app.Key", b.String("weak"))
	b.Static("app.Main.REF", b.New(heaptest.Weak, key))
	check(t, b.Index(t, heap.Live), map[string]string{
		"select count(*) from Key": "0",
		"select get(referent, 'name'), path(referent), retained(referent) from WeakReference where referent = " + key.String(): "weak|null|null",
	})
}

func TestTimesSortByTime(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	b.Class("java.time.Instant", "seconds:J", "nanos:I")
	b.Class("java.time.Duration", "seconds:J", "nanos:I")
	b.Class("app.Job", "id:I", "at:Ljava/time/Instant;", "took:Ljava/time/Duration;")
	for id, seconds := range []int64{-70, 9, 10, 3600} {
		at := b.SetBits(b.New("java.time.Instant"), "nanos", []int64{0, 500e6, 500_100e3, 600e6}[id])
		b.Root(heap.RootJNIGlobal, b.SetBits(b.New("app.Job", at, b.SetBits(b.New("java.time.Duration"), "seconds", seconds)), "id", int64(id)))
	}
	check(t, b.Index(t, heap.Live), map[string]string{
		"select id from Job order by at desc":                                          "3 2 1 0",
		"select id from Job order by took desc":                                        "3 2 1 0",
		"select id from Job order by get(_address, 'took') collate chronological desc": "3 2 1 0",
		"select max(took), min(at) from Job":                                           "PT1H|1970-01-01T00:00:00Z",
		"select id from Job where took > 'PT9S' and at < '1970-01-02'":                 "2 3",
		"select id from Job where unixepoch(at, 'subsec') * 1000 > 550":                "3",
		"select count(*) from Job a join Job b on a.at = b.at":                         "4",
	})
}

func TestTimesAsPeopleTypeThem(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	b.Class("java.time.Instant", "seconds:J", "nanos:I")
	b.Class("app.Job", "hour:I", "at:Ljava/time/Instant;")
	for _, hour := range []int64{0, 9, 10, 20} {
		b.Root(heap.RootJNIGlobal, b.SetBits(b.New("app.Job", b.SetBits(b.New("java.time.Instant"), "seconds", hour*3600)), "hour", hour))
	}
	ix := b.Index(t, heap.Live)
	for _, ten := range []string{
		"'1970-01-01 10:00'", "'1970-01-01T10:00:00Z'", "'1970-01-01T10'", "'1970-01-01 10:00:00.000'",
		"'1970-01-01T12:00+02:00'", "'1970-01-01 05:00:00 -0500'", "datetime('1970-01-01 11:00', '-1 hour')",
	} {
		for _, at := range []string{"at", "get(_address, 'at')"} {
			check(t, ix, map[string]string{
				fmt.Sprintf("select hour from Job where %s > %s", at, ten):                        "20",
				fmt.Sprintf("select hour from Job where %s >= %s", ten, at):                       "0 9 10",
				fmt.Sprintf("select hour from Job where %s between '1970-01-01' and %s", at, ten): "0 9 10",
			})
		}
		check(t, ix, map[string]string{"select hour from (values (" + ten + "), (" + ten + ")) cross join Job on at = column1": "10 10"})
	}
}

func TestAJoinThatLacksItsConditionEndsEarly(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	b.Class("app.Item")
	for range 320 {
		b.Root(heap.RootJNIGlobal, b.New("app.Item"))
	}
	ix := b.Index(t, heap.Live)
	for _, sql := range []string{"select 1 from Item a, Item b where a._size > 0", "select 1 from Item a, Item b order by a._size, b._size"} {
		if _, err := ask(t.Context(), ix, query.Query{}, sql); err == nil || !strings.Contains(err.Error(), "add the condition") {
			t.Error(sql, err)
		}
	}
	check(t, ix, map[string]string{"select count(*) from Item a, Item b": "102400"})
	if got, err := ask(t.Context(), ix, query.Query{}, "select 1 from Item a, Item b limit 200000"); strings.Count(got, "1") != 320*320 {
		t.Errorf("with a LIMIT: %d rows, %v", strings.Count(got, "1"), err)
	}
}

func TestNamesThatCollide(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	b.Class("app.Base", "name")
	b.Class("app.Odd", "extends app.Base", "name", "url", "URL", "_size")
	b.Class("app.odd")
	one, two := b.Loader("one"), b.Loader("two")
	b.Root(heap.RootJNIGlobal,
		b.New("app.Odd", b.String("hidden"), b.String("own"), b.String("lower"), b.String("upper"), b.String("field")),
		b.Instance(one.Class("app.Twin", "x"), b.String("x1")), b.Instance(two.Class("app.Twin", "y", "x"), b.String("y2"), b.String("x2")))
	ix := b.Index(t, heap.Live)
	check(t, ix, map[string]string{
		`select name, "super.name", url, "this._size" from Odd`: "own|hidden|lower|field",
		`select URL from Odd`:   "upper",
		`select name from Base`: "hidden",
		`select x, y from Twin`: "x1|null x2|y2",
		`select count(*) from "app.Odd" a left join "app/odd" b`: "1",
	})
	if got, err := ask(t.Context(), ix, query.Query{Loader: "two"}, "select x from Twin"); got != "x2" {
		t.Errorf("the loader two has %q, %v", got, err)
	}
	for _, sql := range []string{`select url, URL from Odd`, `select 1 from app.Odd, app.odd`} {
		if _, err := ask(t.Context(), ix, query.Query{}, sql); !errors.Is(err, query.ErrInvalid) || !strings.Contains(err.Error(), "cannot tell") {
			t.Errorf("%s: %v", sql, err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	shop(b)
	for sql, want := range map[string]string{
		`select * from Sesion`:                                                               "did you mean app.Session?",
		`select "usr" from Session`:                                                          "did you mean user?",
		`select s.usr from Session s`:                                                        "did you mean user?",
		`select 1 from Session where user = "ann"`:                                           "single quotes",
		`select cart.items from Session`:                                                     "get(cart, 'items')",
		`select role from Session`:                                                           "get(_address, 'role')",
		`select 'a`:                                                                          "not closed",
		`select * form Session`:                                                              "syntax error",
		`select ?`:                                                                           "no parameters",
		`select get(cart, 'items[') from Session`:                                            "not closed",
		`select * from entries('app.Main.SESSION')`:                                          "did you mean SESSIONS?",
		`select * from elements('app.Main.SESSIONS')`:                                        "use entries()",
		`select get(_address, 'usr') from Session`:                                           "found in no object",
		`select get(user, 'hash') from Session`:                                              "address(_address, 'FIELD')",
		`select * from Cart c, elements(c._address)`:                                         "no known collection",
		`select 1 from String t cross join Session s on t._address = s.user`:                 "user reads as a value",
		`select 1 from String where _address not in (select user from Session)`:              "user reads as a value",
		`select 1 from Session s cross join Cart c on c._address = s.id`:                     "compared with a value",
		`select 1 from Session where user < 1798538340000`:                                   "do not compare as numbers",
		`select 1 from Session where _class = 'Admin'`:                                       "write 'app.Admin'",
		`select _size from (select * from Session)`:                                          "name it in a subquery",
		`select get(path(_address) || '') from Cart`:                                         "counts as NULL",
		`select 1 from String s cross join entries('app.Main.SESSIONS') on key = s._address`: "compare key_address",
		`select 1 from Session s where s.id = 'True'`:                                        "write true without quotes",
		`select 1 from Session where get(_address, 'id') != 'false'`:                         "write false without quotes",
		`select 1 from Session where id > '2026-03-01'`:                                      "unixepoch('2026-03-01') * 1000",
		`select 1 from elements('app.Numbers.ALL') where value in ('five')`:                  "value has only numbers",
		`select 1 from Session where cart != NULL`:                                           "is not null",
		`select 1 from Session where id > datetime('now', '-1 hour')`:                        "unixepoch(…) * 1000",
		`describe Session`:                                                                   "limit 1",
		`select score from Session`:                                                          "NaN",
		`select 1 from Session s cross join String t on t._address = s.user`:                 "compared with a value",
	} {
		ix := b.Index(t, heap.Live)
		_, err := ask(t.Context(), ix, query.Query{}, sql)
		if said := fmt.Sprint(err, ix.Warnings); !strings.Contains(said, want) {
			t.Errorf("%s: %s, want %q", sql, said, want)
		}
	}
}

func TestAQueryOnlyReads(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	shop(b)
	ix, dir := b.Index(t, heap.Live), t.TempDir()
	t.Chdir(dir)
	for _, sql := range []string{
		"attach 'file' as x", "vacuum into 'file'", "pragma temp_store = file", "pragma temp_store_directory = '.'", "create temp table x(a)", "begin",
		"create virtual table x using csv(filename='file')", "delete from Session", "with x as (select 1) delete from Session",
		"with x as (select 1) insert into sqlite_schema values (1, 2, 3, 4, 5)", "select * from pragma_database_list",
		"select load_extension('file')", "select writefile('file', 'x')", "select readfile('file')", "select 1; attach 'file' as x", "select 1 /**/; select 2", "",
	} {
		for _, sql := range []string{sql, "explain " + sql} {
			if got, err := ask(t.Context(), ix, query.Query{}, sql); !errors.Is(err, query.ErrInvalid) {
				t.Errorf("%s: %q, %v", sql, got, err)
			}
		}
	}
	if files, err := os.ReadDir(dir); len(files) > 0 || err != nil {
		t.Errorf("the directory has %v, %v", files, err)
	}
}

const endless = "with recursive n(i) as (select 1 union all select i + 1 from n) "

func TestMemoryIsBounded(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	shop(b)
	ix := b.Index(t, heap.Live)
	for _, sql := range []string{
		endless + "select i from n",
		// This would end well if the sort could spill into a file.
		endless + "select length(b) from (select i, randomblob(1000) b from n limit 50000) order by b",
		endless + "select length(group_concat(hex(randomblob(1000)))) from (select i from n limit 50000)",
		"select zeroblob(100000000)",
		"select zeroblob(2000000000)",
	} {
		if _, err := ask(t.Context(), ix, query.Query{}, sql); err == nil || !strings.Contains(err.Error(), "more than the 16 MB") {
			t.Errorf("%s: %v", sql, err)
		}
	}
}

func TestAnEndedContextInterruptsTheEngine(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	shop(b)
	ix := b.Index(t, heap.Live)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := ask(ctx, ix, query.Query{}, endless+"select count(*) from n"); !errors.Is(err, target.ErrTimeLimit) {
		t.Error(err)
	}
}
