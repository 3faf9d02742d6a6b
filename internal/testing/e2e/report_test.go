package e2e

import (
	"encoding/json"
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

const trailLength, focused = `document.getElementById("trail").children.length`, `document.activeElement`

func TestReportWorksInABrowser(t *testing.T) {
	t.Parallel()
	vm := startWasteful(t, jvmtest.Any(t), jvmtest.G1)
	file, _ := writeReport(t, "--values", vm.Target())
	b := openInBrowser(t, file)
	b.check("the biggest holder has most of the area", `(tile => tile.innerText.startsWith("Wasteful.SESSIONS") &&
		tile.offsetWidth * tile.offsetHeight > tile.parentNode.offsetWidth * tile.parentNode.offsetHeight / 2)(document.querySelector(".tile"))`)
	for _, section := range []string{"holders", "waste", "threads"} {
		b.check("markup is text in "+section, `document.getElementById("`+section+`").innerText.includes(`+strconv.Quote(vm.Truth.Get(t, "markup"))+`)`)
	}
	b.check("waste has its owner", `document.querySelector("#owners td.name").innerText == "Wasteful.KEPT"`)
	b.click(".tile")
	b.check("a click drills down", trailLength+` == 2 && document.querySelector(".tile").innerText.startsWith("3,000 × Wasteful$Session")`)
	b.press("Escape")
	b.check("Escape goes back to the tile", trailLength+` == 1 && `+focused+`.innerText.startsWith("Wasteful.SESSIONS")`)
	b.press("ArrowRight")
	b.check("an arrow moves on", focused+` == document.querySelectorAll(".tile")[1]`)
	b.press("ArrowLeft")
	b.press("Enter")
	b.check("Enter drills down", trailLength+` == 2`)
	b.check("no markup has run", `window.injected === undefined && document.images.length == 0 && document.scripts.length == 2`)
	b.checkQuiet()
	b.check("the policy stops markup", `(() => {
		try { document.body.insertAdjacentHTML("beforeend", "<b>"); return false } catch { return true }
	})()`)
}

func startReported(t *testing.T, jdk jvmtest.JDK, args ...string) *jvmtest.JVM {
	t.Helper()
	return jdk.Start(t, jvmtest.Fixture{Class: "Reported", Flags: jdk.Flags(jvmtest.G1, "-Xmx64m"), Args: args})
}

func TestReportIsEasyToRead(t *testing.T) {
	t.Parallel()
	file, _ := writeReport(t, startReported(t, jvmtest.Any(t)).Target())
	b := openInBrowser(t, file)
	b.check("a healthy JVM has no suspect", `document.querySelector("h2").innerText == "No suspects"`)
	checkKeepsThePlace(b)
	checkClassTable(b)
	checkThreads(b)
	checkLooks(b)
	b.checkQuiet()
}

func checkKeepsThePlace(b *browser) {
	const opensTree = `[...document.querySelectorAll("#level a")].find(a => /tree|next/.test(a.innerText)).click()`
	b.eval(opensTree)
	b.eval(opensTree)
	b.click("header a[href='#classes']")
	b.load("Page.reload", devtoolsParams{})
	b.check("a reload keeps the level", trailLength+` == 3`)
	var link string
	b.must(json.Unmarshal([]byte(b.eval("location.href")), &link))
	b.eval(`new Promise(done => { addEventListener("popstate", () => done()); history.go(-2) })`)
	b.check("Back goes up", trailLength+` == 2`)
	b.load("Page.navigate", devtoolsParams{"url": "about:blank"})
	b.load("Page.navigate", devtoolsParams{"url": link})
	b.check("a link leads to its level and section", trailLength+` == 3 && Math.abs(document.getElementById("classes").getBoundingClientRect().top) < 2`)
	b.click("#classes h2")
	b.press("Escape")
	b.check("Escape works anywhere, and the new level is in sight", trailLength+` == 2 && document.getElementById("trail").getBoundingClientRect().top >= 0`)
	b.eval(`while (document.getElementById("end").hidden) ` + opensTree)
	b.check("the tree says where it ends", trailLength+` > 7 && document.getElementById("end").innerText.includes("jsa retained --under Reported.tree.next.next")`)
	b.eval(`new Promise(done => { addEventListener("popstate", () => done()); location.hash = "level=length.999&sort=x&rows=y" })`)
	b.check("a wrong link leads to the top", trailLength+` == 1`)
}

func checkClassTable(b *browser) {
	const rows = `[...document.querySelector("#classes tbody").rows]`
	b.click("#more")
	b.click("#more")
	b.check("more than 200 classes can be shown", rows+`.length > 200`)
	b.click("[data-sort=objects]")
	b.check("classes are sorted by objects", rows+`.map(r => +r.cells[2].innerText.replaceAll(",", "")).every((n, i, all) => i == 0 || n <= all[i-1])`)
	b.click("#find")
	b.call("Input.insertText", devtoolsParams{"text": " reported$ODD"})
	b.load("Page.reload", devtoolsParams{})
	b.check("a search finds a class, and outlasts a reload", rows+`.map(r => r.cells[2].innerText + " " + r.cells[3].innerText).join() == "7 Reported$Odd"`)
	b.eval(`new Promise(done => { addEventListener("popstate", () => done()); location.hash = "" })`)
}

func checkThreads(b *browser) {
	const visitors = `[...document.querySelectorAll("#threads details")].find(group => group.innerText.includes("visitor-2"))`
	b.check("threads at one lock are one group", `/^5\s+BLOCKED.*Reported.visit.*keeper/s.test(`+visitors+`.innerText) || `+visitors+`.innerText`)
	b.check("the deadlock is named", `document.getElementById("threads").innerText.search(/"(east|west)" waits for "(west|east)", which waits for "\1"/) >= 0`)
}

// poorContrast lists the texts whose contrast is less than the 4.5 that WCAG asks for.
const poorContrast = `(() => {
	const light = colour => colour.match(/[\d.]+/g).slice(0, 3).map(c => ((c/255 + .055) / 1.055) ** 2.4).reduce((sum, c, i) => sum + c * [.2126, .7152, .0722][i], .05)
	const behind = e => (colour => colour == "rgba(0, 0, 0, 0)" ? behind(e.parentNode) : colour)(getComputedStyle(e).backgroundColor)
	return [...document.querySelectorAll("header *, main *")].filter(e => e.firstChild?.nodeValue?.trim())
		.filter(e => (ratio => Math.max(ratio, 1/ratio) < 4.5)(light(getComputedStyle(e).color) / light(behind(e)))).map(e => e.textContent).join()
})()`

func checkLooks(b *browser) {
	b.eval(`document.querySelectorAll("details").forEach(d => d.open = true)`)
	for _, scheme := range []string{"dark", "light"} {
		b.emulate("screen", scheme)
		b.check("all text has contrast in "+scheme, poorContrast+` || true`)
	}
	for _, width := range []int{1280, 390} {
		b.resize(width, 800)
		b.check("nothing is wider than the window", `document.documentElement.scrollWidth <= innerWidth`)
		b.check("no name is squeezed", `[...document.querySelectorAll("td.name, #classes td:last-child")].every(td => !td.checkVisibility() || td.offsetWidth > 250)`)
		b.check("titles that are cut still differ", `(titles => new Set(titles).size == 8 || titles)([...document.querySelectorAll(".tile")]
			.filter(tile => tile.title.includes("nightly")).map(tile => [...tile.querySelectorAll(":scope > .caption b")].map(b => b.scrollWidth <= b.clientWidth ? b.innerText : "").join("")))`)
	}
	b.emulate("print", "dark")
	b.check("paper has no box that scrolls", `[...document.querySelectorAll("main *")].every(e => !/auto|scroll/.test(getComputedStyle(e).overflowY))`)
	b.check("paper is light", `getComputedStyle(document.body).backgroundColor == "rgb(255, 255, 255)"`)
}

func TestReportHasSuspectsAndThreads(t *testing.T) {
	t.Parallel()
	jvmtest.EachRow(t, []string{"8", "25"}, func(t *testing.T, jdk string) {
		vm := startReported(t, jvmtest.Need(t, jdk), "leak")
		_, usual := writeReport(t, vm.Target())
		checkMentions(t, usual, "5 threads wait for &#34;keeper&#34;", "visitor-2 and 2 more", "(a byte[])", "at Reported.cross(", "1 deadlock")
		if opening, _, _ := strings.Cut(usual, `class="figures"`); !strings.Contains(opening, "Reported$Tenant.orders holds 4,000 × Reported$Order") {
			t.Error("the page does not open with the leak")
		}
		if strings.Contains(usual, "secret-tenant") {
			t.Error("the usual page holds a map's key")
		}
		_, redacted := writeReport(t, "--redact", vm.Target())
		checkMentions(t, redacted, "at Reported.cross(", "1 deadlock")
		for _, name := range []string{"secret-tenant", "visitor-", "keeper", "nightly", "&#34;west"} {
			if strings.Contains(redacted, name) {
				t.Errorf("the redacted page holds %q", name)
			}
		}
	})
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
