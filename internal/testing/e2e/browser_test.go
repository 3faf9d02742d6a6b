package e2e

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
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
	for _, domain := range []string{"Runtime", "Log", "Network"} {
		b.call(domain+".enable", devtoolsParams{})
	}
	b.call("Page.navigate", devtoolsParams{"url": "file://" + file})
	b.eval(`document.readyState == "complete" || new Promise(done => addEventListener("load", () => done(true)))`)
	return b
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
		message, err := b.replies.ReadBytes(0)
		b.must(err)
		var reply struct {
			ID                    int
			Method                string
			Params, Result, Error json.RawMessage
		}
		b.must(json.Unmarshal(message[:len(message)-1], &reply))
		if reply.Error != nil {
			b.t.Fatalf("%s: %s", method, reply.Error)
		}
		if reply.ID == b.lastID {
			return reply.Result
		}
		b.events[reply.Method] = append(b.events[reply.Method], string(reply.Params))
	}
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
	var at [2]float64
	b.must(json.Unmarshal([]byte(b.eval(`(r => [r.x + r.width/2, r.y + r.height/2])(document.querySelector("`+selector+`").getBoundingClientRect())`)), &at))
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", devtoolsParams{"type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1})
	}
}

func (b *browser) press(key string) {
	b.t.Helper()
	b.call("Input.dispatchKeyEvent", devtoolsParams{"type": "keyDown", "key": key, "text": map[string]string{"Enter": "\r"}[key]})
	b.call("Input.dispatchKeyEvent", devtoolsParams{"type": "keyUp", "key": key})
}
