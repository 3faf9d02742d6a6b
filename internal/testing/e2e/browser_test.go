package e2e

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// browser is a tab of headless Chromium, driven by the DevTools protocol over a pair of pipes.
type browser struct {
	t        *testing.T
	requests *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
	// events holds the parameters of the events so far, by method.
	events map[string][]string
}

type devtoolsParams map[string]any

func openInBrowser(t *testing.T, file string) *browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		jvmtest.Skip(t, "chromium is not on PATH")
	}
	b := &browser{t: t, events: map[string][]string{}}
	theirIn, requests, err := os.Pipe()
	b.must(err)
	replies, theirOut, err := os.Pipe()
	b.must(err)
	b.must(replies.SetReadDeadline(time.Now().Add(3 * time.Minute)))
	b.requests, b.replies = requests, bufio.NewReader(replies)

	cmd := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+t.TempDir(), "--window-size=1280,1000",
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirIn, theirOut}, &syscall.SysProcAttr{Setpgid: true}
	b.must(cmd.Start())
	_, _ = theirIn.Close(), theirOut.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_, _, _ = cmd.Wait(), requests.Close(), replies.Close()
	})

	var tab struct{ TargetID, SessionID string }
	b.must(json.Unmarshal(b.call("Target.createTarget", devtoolsParams{"url": "about:blank"}), &tab))
	b.must(json.Unmarshal(b.call("Target.attachToTarget", devtoolsParams{"targetId": tab.TargetID, "flatten": true}), &tab))
	b.session = tab.SessionID
	for _, domain := range []string{"Runtime", "Log", "Network", "Page"} {
		b.call(domain+".enable", devtoolsParams{})
	}
	b.load("Page.navigate", devtoolsParams{"url": "file://" + file})
	return b
}

// load calls a method that loads a page, and waits for that page.
func (b *browser) load(method string, params devtoolsParams) {
	b.t.Helper()
	const loaded = "Page.loadEventFired"
	before := len(b.events[loaded])
	for b.call(method, params); len(b.events[loaded]) == before; {
		b.receive()
	}
}

func (b *browser) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatalf("chromium: %v", err)
	}
}

func (b *browser) call(method string, params devtoolsParams) json.RawMessage {
	b.t.Helper()
	b.lastID++
	request := devtoolsParams{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	encoded, err := json.Marshal(request)
	b.must(err)
	_, err = b.requests.Write(append(encoded, 0))
	b.must(err)
	for {
		if reply := b.receive(); reply.Error != nil {
			b.t.Fatalf("%s: %s", method, reply.Error)
		} else if reply.ID == b.lastID {
			return reply.Result
		}
	}
}

type devtoolsMessage struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

func (b *browser) receive() (m devtoolsMessage) {
	b.t.Helper()
	text, err := b.replies.ReadBytes(0)
	b.must(err)
	if b.must(json.Unmarshal(text[:len(text)-1], &m)); m.Method != "" {
		b.events[m.Method] = append(b.events[m.Method], string(m.Params))
	}
	return m
}

// check fails the test unless a JavaScript condition holds.
func (b *browser) check(what, condition string) {
	b.t.Helper()
	if got := b.eval(condition); got != "true" {
		b.t.Errorf("%s: got %s at %s", what, got, b.eval("location.hash"))
	}
}

// checkQuiet fails the test if the page has had an error, or has fetched more than itself.
func (b *browser) checkQuiet() {
	b.t.Helper()
	if errors := append(b.events["Runtime.exceptionThrown"], b.events["Log.entryAdded"]...); len(errors) > 0 {
		b.t.Errorf("the browser complains: %s", errors)
	}
	for _, request := range b.events["Network.requestWillBeSent"] {
		if !strings.Contains(request, `"type":"Document"`) || !strings.Contains(request, `"url":"file://`) {
			b.t.Errorf("the page fetches %s", request)
		}
	}
}

// resize waits until the page has seen the new size.
func (b *browser) resize(width, height int) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride", devtoolsParams{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
	b.eval(`new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))`)
}

// emulate takes a medium, "screen" or "print", and a colour scheme.
func (b *browser) emulate(medium, scheme string) {
	b.t.Helper()
	b.call("Emulation.setEmulatedMedia", devtoolsParams{"media": medium, "features": []devtoolsParams{{"name": "prefers-color-scheme", "value": scheme}}})
}

// eval returns the value of a JavaScript expression, as JSON.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	var reply struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails json.RawMessage
	}
	b.must(json.Unmarshal(b.call("Runtime.evaluate", devtoolsParams{"expression": expression, "returnByValue": true, "awaitPromise": true}), &reply))
	if reply.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return string(reply.Result.Value)
}

// click presses the mouse in the middle of the first element that fits a selector.
func (b *browser) click(selector string) {
	b.t.Helper()
	b.clickAt(`(e => {
		e.scrollIntoView({block: "nearest"})
		const r = e.getClientRects()[0]
		return [r.x + r.width/2, r.y + r.height/2]
	})(document.querySelector("` + selector + `"))`)
}

// clickAt takes a JavaScript expression for x and y.
func (b *browser) clickAt(point string) {
	b.t.Helper()
	var at [2]float64
	b.must(json.Unmarshal([]byte(b.eval(point)), &at))
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", devtoolsParams{"type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1})
	}
}

func (b *browser) press(key string) {
	b.t.Helper()
	b.call("Input.dispatchKeyEvent", devtoolsParams{"type": "keyDown", "key": key, "text": map[string]string{"Enter": "\r"}[key]})
	b.call("Input.dispatchKeyEvent", devtoolsParams{"type": "keyUp", "key": key})
}
