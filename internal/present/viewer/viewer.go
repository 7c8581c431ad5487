// Package viewer writes a recorded run as one self-contained web page, or as a
// trace that Perfetto opens.
package viewer

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"html/template"
	"io"

	"github.com/racelab/racelab/internal/model/protocol"
)

//go:embed web
var web embed.FS

// scripts share one scope. Each needs only those before it as it loads.
var scripts = []string{
	"base.js", "run.js", "waits.js", "search.js", "filter.js", "pen.js", "painter.js", "minimap.js", "timeline.js",
	"source.js", "ring.js", "panel.js", "picker.js", "address.js", "selection.js", "history.js", "keys.js", "main.js",
}

var errNoTrace = errors.New("the run has no trace to show")

// HTML writes the page for o. It asks source for the lines of each file that
// the run visited, and embeds only those near a step.
func HTML(w io.Writer, o *protocol.Outcome, source func(file string) []string) error {
	if o.Trace == nil {
		return errNoTrace
	}
	layout, err := template.ParseFS(web, "web/page.html")
	if err != nil {
		return err
	}
	style, err := concat("style.css")
	if err != nil {
		return err
	}
	script, err := concat(scripts...)
	if err != nil {
		return err
	}
	// The policy lets the page run its own script and nothing else, and fetch nothing.
	policy := "default-src 'none'; style-src " + digest(style) + "; script-src " + digest(script)
	return layout.Execute(w, struct {
		Policy string
		Style  template.HTML
		Script template.HTML
		Data   *page
	}{
		policy,
		template.HTML("<style>" + style + "</style>"),
		template.HTML("<script>" + script + "</script>"),
		newPage(o, source),
	})
}

func concat(names ...string) (string, error) {
	var text []byte
	for _, name := range names {
		data, err := web.ReadFile("web/" + name)
		if err != nil {
			return "", err
		}
		// Browsers drop the carriage returns of a Windows checkout before they hash.
		for _, c := range data {
			if c != '\r' {
				text = append(text, c)
			}
		}
	}
	return string(text), nil
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
