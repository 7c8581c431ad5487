package viewer

import (
	"bufio"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/protocol"
)

// browser drives one tab of Chromium over its debugging pipe.
type browser struct {
	t        *testing.T
	requests *os.File
	replies  *os.File
	reader   *bufio.Reader
	session  string
	lastID   int
}

type params map[string]any

func startBrowser(t *testing.T) *browser {
	var program string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil && program == "" {
			program = path
		}
	}
	if program == "" || runtime.GOOS == "windows" {
		t.Skip("needs chromium on PATH, on a Unix system")
	}
	// Not t.TempDir: Chromium's children may still write there as it exits.
	profile, err := os.MkdirTemp("", "racelab-chromium")
	require.NoError(t, err)
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + profile, "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	theirRequests, requests, err := os.Pipe()
	require.NoError(t, err)
	replies, theirReplies, err := os.Pipe()
	require.NoError(t, err)
	cmd := exec.Command(program, append(args, "about:blank")...)
	cmd.ExtraFiles = []*os.File{theirRequests, theirReplies}
	require.NoError(t, cmd.Start())
	require.NoError(t, theirRequests.Close())
	require.NoError(t, theirReplies.Close())
	t.Cleanup(func() {
		_ = requests.Close() // which tells Chromium to exit
		defer time.AfterFunc(20*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		_ = replies.Close()
		_ = os.RemoveAll(profile)
	})

	b := &browser{t: t, requests: requests, replies: replies, reader: bufio.NewReader(replies)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	b.call("Page.enable", nil, nil)
	b.call("Runtime.enable", nil, nil)
	return b
}

func (b *browser) resize(width int) {
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": 720, "deviceScaleFactor": 1, "mobile": false}, nil)
}

type reply struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

// await reads until match accepts a message. An exception in the page fails the test.
func (b *browser) await(match func(reply) bool) reply {
	b.t.Helper()
	require.NoError(b.t, b.replies.SetReadDeadline(time.Now().Add(3*time.Minute)))
	for {
		data, err := b.reader.ReadBytes(0)
		require.NoError(b.t, err)
		var r reply
		require.NoError(b.t, json.Unmarshal(data[:len(data)-1], &r))
		require.NotEqual(b.t, "Runtime.exceptionThrown", r.Method, "%s", r.Params)
		if match(r) {
			return r
		}
	}
}

func (b *browser) send(method string, p params) {
	b.lastID++
	data, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  params `json:"params,omitempty"`
	}{b.lastID, b.session, method, p})
	require.NoError(b.t, err)
	_, err = b.requests.Write(append(data, 0))
	require.NoError(b.t, err)
}

func (b *browser) call(method string, p params, result any) {
	b.t.Helper()
	b.send(method, p)
	r := b.await(func(r reply) bool { return r.ID == b.lastID })
	require.Empty(b.t, string(r.Error), method)
	if result != nil {
		require.NoError(b.t, json.Unmarshal(r.Result, result))
	}
}

// open loads o's page. With RACELAB_SCREENSHOTS naming a folder, the test leaves a picture there.
func (b *browser) open(t *testing.T, o *protocol.Outcome, source func(string) []string) {
	b.t = t
	b.resize(1280)
	file, err := os.Create(filepath.Join(t.TempDir(), "trace.html"))
	require.NoError(t, err)
	require.NoError(t, HTML(file, o, source))
	require.NoError(t, file.Close())
	b.send("Page.navigate", params{"url": (&url.URL{Scheme: "file", Path: file.Name()}).String()})
	b.await(func(r reply) bool { return r.Method == "Page.loadEventFired" })
	if dir := os.Getenv("RACELAB_SCREENSHOTS"); dir != "" {
		t.Cleanup(func() {
			var shot struct{ Data []byte }
			b.eval(nextFrame)
			b.call("Page.captureScreenshot", nil, &shot)
			require.NoError(t, os.WriteFile(filepath.Join(dir, filepath.Base(t.Name())+".png"), shot.Data, 0o644))
		})
	}
}

const nextFrame = `await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))`

// eval returns a JavaScript expression's value as a string.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	var out struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", params{"expression": "(async () => String(" + expression + "))()", "awaitPromise": true}, &out)
	require.Empty(b.t, string(out.ExceptionDetails))
	return out.Result.Value
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return b.eval(`document.querySelector("` + selector + `").textContent`)
}

func (b *browser) press(keys ...string) {
	for _, key := range keys {
		down := params{"type": "keyDown", "key": key}
		switch key { // for what the browser itself does on these
		case "Enter":
			down["text"] = "\r"
		case "ArrowDown":
			down["windowsVirtualKeyCode"] = 40
		case "ArrowRight":
			down["windowsVirtualKeyCode"] = 39
		}
		b.call("Input.dispatchKeyEvent", down, nil)
		b.call("Input.dispatchKeyEvent", params{"type": "keyUp", "key": key}, nil)
	}
}

func (b *browser) search(query string) {
	b.press("/")
	for _, letter := range query {
		b.call("Input.insertText", params{"text": string(letter)}, nil)
	}
	b.press("Enter")
}

func (b *browser) mouse(kind string, x, y int) {
	b.call("Input.dispatchMouseEvent", params{"type": kind, "x": x, "y": y, "button": "left", "buttons": 1, "clickCount": 1}, nil)
}

func (b *browser) click(x, y int) {
	b.mouse("mousePressed", x, y)
	b.mouse("mouseReleased", x, y)
}

func (b *browser) number(expression string) int {
	b.t.Helper()
	n, err := strconv.Atoi(b.eval("Math.round(" + expression + ")"))
	require.NoError(b.t, err)
	return n
}

// clickIn clicks at an offset from an element's corner. All three are JavaScript expressions.
func (b *browser) clickIn(element, x, y string) {
	corner := element + ".getBoundingClientRect()"
	b.click(b.number(corner+".left + "+x), b.number(corner+".top + "+y))
}

func (b *browser) reload() {
	b.send("Page.reload", nil)
	b.await(func(r reply) bool { return r.Method == "Page.loadEventFired" })
}

// painted returns the pieces of text that one frame of a timeline draws, separated by "|".
func (b *browser) painted(view string) string {
	b.eval(nextFrame)
	return b.eval(`(() => {
		const texts = [], context = ` + view + `.canvas.getContext("2d");
		context.fillText = text => texts.push(text);
		new Painter(` + view + `).paint();
		delete context.fillText;
		return texts.join("|");
	})()`)
}
