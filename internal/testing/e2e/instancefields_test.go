package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type instanceRows struct {
	Count     int
	Instances []struct {
		Size     int
		Retained int `json:"retained_bytes"`
		Fields   []struct {
			inspected
			Text, Unavailable string
		}
	}
}

func TestInstancesWithFieldsAndInOrder(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Any(t)
	vm := jdk.Start(t, jvmtest.Fixture{Class: "Accounts"})
	list := func(target, class string, flags ...string) instanceRows {
		return jvmtest.JSON[instanceRows](t, append([]string{"instances", class, target}, flags...)...)
	}
	count := int(vm.Truth.Int(t, "accounts"))
	for _, target := range []string{vm.Target(), jcmdDump(t, vm, "accounts.hprof")} {
		// The longer list has more values than are read in a stop.
		for top, rows := range map[string]int{"20": 20, "0": count} {
			seen := map[string]bool{}
			for _, o := range list(target, "Accounts.Account", "--fields", `id, owner.name,opened,tags["a,b"]`, "--top", top).Instances {
				id := o.Fields[0].String()
				name := o.Fields[1].String()
				if o.Fields[1].Unavailable != "" {
					name = "nobody"
				}
				seen[id] = true
				if got, want := fmt.Sprint(name, " ", o.Fields[2].Text, " ", o.Fields[3].String()), vm.Truth.Get(t, "account "+id); got != want {
					t.Fatalf("%s: account %s has %q, want %q", target, id, got, want)
				}
			}
			if len(seen) != rows {
				t.Errorf("%s: %d accounts, want %d", target, len(seen), rows)
			}
		}
		for _, c := range []struct{ class, field, flags string }{
			{"Accounts.Account", "id", "--sort retained"}, {"Accounts.Entry[]", "[0].id", "--sort size"}, {"Accounts.Entry[]", "[0].id", "--sort size --live"},
		} {
			got := list(target, c.class, append(strings.Fields(c.flags), "--top", "3", "--fields", c.field)...)
			var ids []string
			for _, o := range got.Instances {
				ids = append(ids, o.Fields[0].String())
			}
			if want := vm.Truth.Get(t, "greatest"); strings.Join(ids, " ") != want || got.Count != count {
				t.Errorf("%s: %v gives %v of %d, want %s", target, c, ids, got.Count, want)
			}
		}
	}

	text := jvmtest.Text(t, "instances", "Accounts.Account", vm.Target(), "--sort", "retained", "--top", "1", "--fields", "id,opened,owner.name,tags")
	if !regexp.MustCompile(`SIZE +RETAINED +id +opened +owner.name +tags\n0x\w+ +\d+ +[\d,]+ +3000 +1970-01-01T00:50:00Z +- +java.util.HashMap @0x\w+, size 1\n`).MatchString(text) {
		t.Errorf("the table is\n%s", text)
	}
	for _, c := range []struct {
		flag, value, want string
		exit              int
	}{
		{"--fields", "id,owner.nme", "did you mean name?", 5}, {"--fields", "id,tags[", "is not closed", 2},
		{"--fields", " ", "needs the name of a field", 2}, {"--sort", "id", "size or retained", 2},
	} {
		if line := jvmtest.Fails(t, c.exit, "instances", "Accounts.Account", vm.Target(), c.flag, c.value); !strings.Contains(line, c.want) {
			t.Errorf("%s %q: %s", c.flag, c.value, line)
		}
	}
}
