package driver

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/racelab/racelab/internal/explore/cutoff"
	"github.com/racelab/racelab/internal/model/protocol"
)

// An exploration with fresh globals leaves its process as it found it. So simrun
// starts one process for many units, which spares each the start and TestMain.

// ballastBytes are never touched. Without them a tiny unit spends a third of its time on collecting its image.
const ballastBytes = 32 << 20

// host is the one test of such a process.
type host struct {
	requests *json.Decoder
	replies  *os.File
}

// newHost returns nil unless simrun has asked for one. Call it before TestMain can replace a stream.
func newHost() *host {
	if os.Getenv(protocol.EnvHost) == "" || os.Unsetenv(protocol.EnvHost) != nil { // its children are no hosts
		return nil
	}
	return &host{json.NewDecoder(os.Stdin), os.Stdout}
}

// isSpent says that a run may have changed this process for good.
var isSpent bool

func (h *host) serve(tests []testing.InternalTest) {
	defer runtime.KeepAlive(make([]byte, ballastBytes))
	for goesOn := protocol.HostGoesOn; goesOn != ""; {
		var request protocol.Request
		if h.requests.Decode(&request) != nil {
			return
		}
		perform(request, tests)
		if isSpent || cutoff.Interrupted() {
			goesOn = ""
		}
		_, _ = fmt.Fprintf(h.replies, "\n%s%s\n", protocol.HostMarker, goesOn) // without simrun, there is no next request either
	}
}

// perform runs a test as if the process had been started for it.
func perform(request protocol.Request, tests []testing.InternalTest) {
	for _, entry := range request.Env {
		name, value, _ := strings.Cut(entry, "=")
		defer restoreVariable(name)()
		_ = os.Setenv(name, value) // the names are simrun's
	}
	_ = flag.Set("test.run", protocol.RunPattern(request.Test)) // it takes any text
	for _, test := range tests {
		if protocol.Within(request.Test, test.Name) {
			testing.RunTests(regexp.MatchString, []testing.InternalTest{test})
		}
	}
}
