package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// javaStack takes the outermost call first.
func javaStack(names ...string) (frames []stackfile.Frame) {
	for _, name := range slices.Backward(names) {
		frames = append(frames, stackfile.Frame{Function: name, Kind: stackfile.Java})
	}
	return frames
}

func newSamples() *stackfile.Profile {
	return stackfile.New(stackfile.Measure{Name: "samples", Unit: "count"})
}

func flameFile(t *testing.T, flame render.Flame) string {
	t.Helper()
	var page bytes.Buffer
	file := filepath.Join(t.TempDir(), "flame.html")
	if err := flame.Write(&page, stackfile.Options{Format: stackfile.HTML}); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, page.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

// shows fails the test unless the first element that fits a selector has this in its text.
func (b *browser) shows(selector, want string) {
	b.t.Helper()
	var got string
	b.must(json.Unmarshal([]byte(b.eval(`document.querySelector("`+selector+`").innerText`)), &got))
	if !strings.Contains(got, want) {
		b.t.Errorf("%s shows %q, want %q, at %s", selector, got, want, b.eval("location.hash"))
	}
}

// fill types in place of what a field holds.
func (b *browser) fill(selector, text string) {
	b.t.Helper()
	b.eval(`document.querySelector("` + selector + `").select()`)
	b.call("Input.insertText", devtoolsParams{"text": text})
}

// framePoint is a script for the window's x and y of a place in a flame graph: a row, and a share of the width.
func framePoint(row int, across float64) string {
	return fmt.Sprintf(`(r => [r.x + %v*r.width, r.y + %d.25*rowHeight])(graph.getBoundingClientRect())`, across, row)
}

func (b *browser) clickFrame(row int, across float64) {
	b.t.Helper()
	b.clickAt(framePoint(row, across))
}

// paintAt is a script for the colours in a small square there.
func paintAt(row int, across float64) string {
	return `(([x, y], r, pen) => {
		pen.drawImage(canvas, Math.round(r.x - x), Math.round(r.y - y))
		return [...new Set(new Uint32Array(pen.getImageData(0, 0, 8, 8).data.buffer))]
	})(` + framePoint(row, across) + `, canvas.getBoundingClientRect(), new OffscreenCanvas(8, 8).getContext("2d"))`
}

func TestFlameGraphWorksInABrowser(t *testing.T) {
	t.Parallel()
	const markup = `</script><img src=x>"&amp;`
	stacks := newSamples()
	stacks.Program = markup
	for i := range 2000 {
		stacks.Add(fmt.Sprint("exec-", i), javaStack("app.Main.run", "app.Cart.add", "app.Cart.add"), 3)
	}
	stacks.Add("main", append([]stackfile.Frame{{Function: "deflate", Kind: stackfile.Native}}, javaStack("app.Main.run", "app.Zip.pack")...), 2000)
	stacks.Add("main", append([]stackfile.Frame{{Function: "arraycopy", Kind: stackfile.Stub}}, javaStack("app.Main.run", "app.Zip.pack")...), 1000)
	stacks.Add(markup+"\n", javaStack("z"+markup+"\u202e"), 1000)
	b := openInBrowser(t, flameFile(t, render.Flame{Stacks: stacks, Outcome: attach.Report{Warnings: []string{"lost " + markup}}}))
	b.shows("#amounts", "10,000 samples")
	b.shows("#partial", "This profile is partial")
	b.shows(".warning li", markup)
	b.shows("h1", markup)
	b.shows("#legend", "Java\nnative\nJVM stub")
	b.check("Java is plain, and the other kinds have patterns", paintAt(3, 0.5)+`.length == 1 && `+paintAt(3, 0.68)+`.length > 1 && `+paintAt(3, 0.85)+`.length > 1`)

	checkFlameZoom(b)
	checkFlameSearch(b)
	checkFlameThreads(b)

	b.click("#everyone")
	b.shows("#pools", markup+`\n`)
	for _, scheme := range []string{"dark", "light"} {
		before := b.eval(paintAt(1, 0.5))
		b.emulate("screen", scheme)
		b.eval(`new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))`)
		b.check("all text has contrast in "+scheme, poorContrast+` || true`)
		b.check("the graph follows to "+scheme, paintAt(1, 0.5)+`[0] != `+before+`[0]`)
	}
	b.press("Escape")
	b.clickFrame(1, 0.95)
	b.shows("#name", "z"+markup+`\u202e`)
	b.check("no name became an element", `!document.querySelector("img")`)
	b.resize(390, 800)
	b.check("nothing is wider than the window", `document.documentElement.scrollWidth <= innerWidth`)
	b.checkQuiet()
}

func checkFlameZoom(b *browser) {
	b.clickFrame(2, 0.7)
	b.shows("#frame", "app.Zip.pack\n3,000 samples · 30.0% of the graph")
	b.check("the frame fills the width", paintAt(3, 0.95)+`[0] != 0`)
	b.load("Page.reload", devtoolsParams{})
	b.press("ArrowDown")
	b.shows("#frame", "deflate\n2,000 samples · 20.0% of the graph · 66.7% of the zoom · native")
	b.press("ArrowLeft")
	b.press("Enter")
	b.clickFrame(3, 0.9)
	b.shows("#frame", "arraycopy\n1,000 samples · 10.0% of the graph · JVM stub")
	b.eval(`new Promise(done => { addEventListener("popstate", done); history.back() }).then(() => true)`)
	b.shows("#name", "app.Zip.pack")
	b.press("Escape")
	b.check("all is shown again", paintAt(3, 0.95)+`[0] == 0`)
}

func checkFlameSearch(b *browser) {
	plain := b.eval(paintAt(2, 0.5))
	b.press("/")
	b.check("/ goes to the search", `document.activeElement.id == "find"`)
	// A recursive method counts once.
	for text, want := range map[string]string{" CART ": "60.0% matched", "app/Zip": "30.0% matched", "cart|deflate": "80.0% matched", "(": "No match"} {
		b.fill("#find", text)
		b.shows("#matched", want)
	}
	b.fill("#find", "cart|deflate")
	b.check("a match is painted anew", paintAt(2, 0.5)+`[0] != `+plain+`[0]`)
	b.press("Enter")
	b.shows("#name", "app.Cart.add")
	b.press("Escape")
	b.press("n")
	b.shows("#name", "deflate")
}

func checkFlameThreads(b *browser) {
	b.shows("#chosen", "All 2,002 threads")
	b.press("t")
	b.check("a pool is one row", `document.querySelectorAll("#pools input").length == 3`)
	b.click(".pool input")
	b.shows("#chosen", "exec-* (2,000 threads)")
	b.shows("#matched", "100.0% matched")
	b.click(".pool button")
	b.click(".members input")
	b.shows("#chosen", "1,999 of 2,002 threads")
	b.shows("#amounts", "5,997 samples")
	b.fill("#narrow", "EXEC-199")
	b.press("Enter")
	b.shows("#amounts", "33 samples")
	b.fill("#narrow", "main")
	b.press("Enter")
	b.load("Page.reload", devtoolsParams{})
	b.shows("#chosen", "main")
	b.shows("#matched", "66.7% matched")
	b.press("Escape")
	b.press("t")
}

func TestFlameGraphOfManyDeepOrNoStacks(t *testing.T) {
	t.Parallel()
	stacks, random := newSamples(), rand.New(rand.NewPCG(1, 2))
	for i := range 100_000 {
		calls := []string{"main"}
		for depth := range 20 {
			calls = append(calls, "m"+strconv.Itoa(random.IntN(1+depth/2)))
		}
		stacks.Add(fmt.Sprint("exec-", i%2000), javaStack(append(calls, fmt.Sprint("leaf", i))...), 1)
	}
	stacks.Add("deep", javaStack(append(slices.Repeat([]string{"recurse"}, 20_000), "bottom")...), 100_000)
	b := openInBrowser(t, flameFile(t, render.Flame{Stacks: stacks}))
	b.shows("#amounts", "200,000 samples")
	b.fill("#find", "leaf")
	b.shows("#matched", "50.0% matched")
	b.fill("#find", "bottom")
	b.press("Enter")
	b.eval(`new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))`)
	b.check("the last of 20,000 rows is in sight", framePoint(20_001, 0.75)+`[1] < innerHeight && `+paintAt(20_001, 0.75)+`[0] != 0`)
	b.check("only rows near the window are painted", `canvas.height < 4*innerHeight`)

	b.load("Page.navigate", devtoolsParams{"url": "file://" + flameFile(t, render.Flame{Stacks: newSamples(), IfEmpty: "All slept."})})
	b.shows("#empty", "All slept.")
	b.checkQuiet()
}

func TestProfileWritesAFlameGraph(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"25"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm, file := startSplit(t, jdk, 1, 3), filepath.Join(t.TempDir(), "wall.HTM")
		if r := jvmtest.Run(t, "profile", vm.Target(), "--wall", "--mixed", "--duration", "1s", "-o", file); r.Exit != 0 {
			t.Fatal(r)
		}
		b := openInBrowser(t, file)
		b.shows("h1", "Wall-clock profile of Split")
		b.shows("header p", "JVM 25")
		b.shows("#shares", "collector")
		b.shows("header p", "pid "+vm.Target())
		b.shows("#legend", "Java\nnative\nJVM stub")
		b.press("t")
		b.fill("#narrow", "parked")
		b.press("Enter")
		b.shows("#chosen", "parked-* (3 threads)")
		b.fill("#find", "Split.rest")
		b.shows("#matched", "100.0% matched")
		b.checkQuiet()
	})
}

func TestTraceAllocWritesAFlameGraph(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm, file := startWorkload(t, jdk), filepath.Join(t.TempDir(), "alloc.html")
		_, _, summary := traceWork(t, vm, "allocate 2000000", "alloc", "-o", file)
		if summary.Sites != nil {
			t.Errorf("the summary lists sites unasked: %v", summary.Sites)
		}
		b := openInBrowser(t, file)
		b.shows("h1", "Allocations of Workload")
		b.shows("#amounts", " MB")
		b.check("the graph has all of the bytes", fmt.Sprintf(`Math.abs(grandTotal/%d - 1) < 0.001`, summary.Total))
		b.fill("#find", "Workload.allocate")
		b.press("Enter")
		b.press("Escape")
		b.press("End")
		b.shows("#amounts", "allocated class")
		b.checkQuiet()
	})
}
