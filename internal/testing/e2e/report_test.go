package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func writeReport(t *testing.T, args ...string) (file, page string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), "heap.html")
	jvmtest.Text(t, append([]string{"report", "-o", file}, args...)...)
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return file, string(content)
}

func TestReportWorksInABrowser(t *testing.T) {
	t.Parallel()
	vm := startWasteful(t, jvmtest.Any(t), jvmtest.G1)
	file, _ := writeReport(t, "--values", vm.Target())
	b := openInBrowser(t, file)
	check := func(what, condition string) {
		t.Helper()
		if b.eval(condition) != "true" {
			t.Errorf("%s: not so; the holders are %s", what, b.eval(`document.getElementById("holders").innerText`))
		}
	}
	const depth, focus = `document.getElementById("trail").children.length`, `document.activeElement`
	check("the biggest holder has most of the area", `(tile => tile.innerText.startsWith("Wasteful.SESSIONS") &&
		tile.offsetWidth * tile.offsetHeight > tile.parentNode.offsetWidth * tile.parentNode.offsetHeight / 2)(document.querySelector(".tile"))`)
	for _, section := range []string{"holders", "waste"} {
		check("markup is text in "+section, `document.getElementById("`+section+`").innerText.includes(`+strconv.Quote(vm.Truth.Get(t, "markup"))+`)`)
	}
	b.click(".tile")
	check("a click drills down", depth+` == 2 && document.querySelector(".tile").innerText.startsWith("3,000 × Wasteful$Session")`)
	b.press("Escape")
	check("Escape goes back to the tile", depth+` == 1 && `+focus+`.innerText.startsWith("Wasteful.SESSIONS")`)
	b.press("ArrowRight")
	check("an arrow moves on", focus+` == document.querySelectorAll(".tile")[1]`)
	b.press("ArrowLeft")
	b.press("Enter")
	check("Enter drills down", depth+` == 2`)
	check("no markup has run", `window.injected === undefined && document.images.length == 0 && document.scripts.length == 2`)
	if errors := append(b.events["Runtime.exceptionThrown"], b.events["Log.entryAdded"]...); len(errors) > 0 {
		t.Errorf("the browser complains: %s", errors)
	}
	if requests := b.events["Network.requestWillBeSent"]; len(requests) != 1 {
		t.Errorf("want only the page to be fetched, got %s", requests)
	}
	check("the policy stops markup", `(() => {
		try { document.body.insertAdjacentHTML("beforeend", "<b>"); return false } catch { return true }
	})()`)
}

func TestReportKeepsSecrets(t *testing.T) {
	t.Parallel()
	vm := startWasteful(t, jvmtest.Need(t, "21"), jvmtest.GenZGC, "-XX:OnError=echo SECRET")
	host, err := os.Hostname()
	if err != nil {
		t.Fatal(err)
	}
	_, full := writeReport(t, "--values", vm.Target())
	_, usual := writeReport(t, vm.Target())
	_, redacted := writeReport(t, "--redact", vm.Target())
	// Each page holds all that the one before it does.
	pages := []struct {
		name, text string
		adds       []string
	}{
		{"redacted", redacted, []string{"Wasteful.SESSIONS", "-Xmx256m", "-XX:OnError="}},
		{"usual", usual, []string{"SECRET thread", "SECRET loader", " on " + host + " "}},
		{"full", full, []string{`id="values"`, "-Dpassword", "echo SECRET", "Wasteful SECRET", "SECRET&#34;", "424242424242", "123456789", "世界", "shared!"}},
	}
	for i, page := range pages {
		for j, other := range pages {
			for _, text := range other.adds {
				if got := strings.Contains(page.text, text); got != (j <= i) {
					t.Errorf("the %s page holds %q: %v", page.name, text, got)
				}
			}
		}
	}
	if strings.Contains(redacted, "SECRET") || strings.Contains(redacted, `id="partial"`) {
		t.Error("the redacted page should be complete, and hold no secret")
	}
	if rest := strings.NewReplacer("SECRET thread", "", "SECRET loader", "").Replace(usual); strings.Contains(rest, "SECRET") {
		t.Error("the usual page holds a secret outside the names of threads and loaders")
	}
	jvmtest.Fails(t, 2, "report", "--values", "--redact", "-o", filepath.Join(t.TempDir(), "heap.html"), vm.Target())
}
