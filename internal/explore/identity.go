package explore

import (
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/racelab/racelab/internal/build/startup"
	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/protocol"
)

// identify names the next simulation of a test.
func identify(tb testing.TB) protocol.Identity {
	id := binaryIdentity()
	id.Test = tb.Name()
	id.Call = child.NextCall(tb)
	id.Short = testing.Short()
	id.RapidSteps = runner.RapidSteps()
	return id
}

// binaryIdentity returns what all simulations of this test binary have in common.
var binaryIdentity = sync.OnceValue(func() protocol.Identity {
	id := protocol.Identity{GoVersion: runtime.Version(), BuildMode: twin.Mode(), Instrument: twin.Instrumented(), StartUp: startup.Own().Seed}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return id
	}
	id.Package = strings.TrimSuffix(info.Path, ".test")
	for _, s := range info.Settings {
		if s.Key == "-tags" {
			usersTags := slices.DeleteFunc(strings.Split(s.Value, ","), func(tag string) bool { return tag == "racelab" })
			id.Tags = strings.Join(usersTags, ",")
		}
	}
	return id
})
