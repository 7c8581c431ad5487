package reports

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simdisk"
)

// afterPowerLoss returns a body that cuts the power a millisecond after work begins on a disk with an empty log.
func afterPowerLoss(work func(), check func(t *sim.T, disk fs.FS), opts ...simdisk.Option) func(*sim.T) {
	return func(t *sim.T) {
		disks := simdisk.Mount(t, "/data", opts...)
		disks.Fill("db", fstest.MapFS{"log": {Mode: 0o600}})
		db := t.Node("db", work)
		time.Sleep(time.Millisecond)
		disks.PowerLoss(db)
		check(t, disks.Snapshot("db"))
	}
}

func keepsSomething(t *sim.T, disk fs.FS) {
	entries, _ := fs.ReadDir(disk, ".")
	if log, _ := fs.ReadFile(disk, "log"); len(entries) == 1 && len(log) == 0 {
		t.Fatal("nothing was kept")
	}
}

func appendToLog(times int, sync bool) {
	log, _ := os.OpenFile("/data/log", os.O_WRONLY|os.O_APPEND, 0)
	for range times {
		_, _ = log.Write(make([]byte, 1000))
	}
	if sync {
		_ = log.Sync()
	}
}

func replaceConfig() {
	file, _ := os.Create("/data/tmp")
	_, _ = file.WriteString("version 2")
	_ = file.Sync()
	_ = os.Rename("/data/tmp", "/data/config")
}

func TestAPowerLossListsAllThatItLost(t *testing.T) {
	slow := func(d time.Duration) []simdisk.Option { return []simdisk.Option{simdisk.Latency(d, d)} }
	for name, c := range map[string]struct {
		work func()
		opts []simdisk.Option
		want string
	}{
		"later appends": {func() { appendToLog(10, false) }, nil, `(?s)lost write: bytes 0-999 .*also lost: bytes 1000-9999 of db:/data/log\s+9 later changes`},
		"later names":   {replaceConfig, nil, `(?s)os.Rename: renameat /data/tmp to /data/config.*lost create: db:/data/tmp.*also lost the later rename: db:/data/tmp to /data/config.*also lost: bytes 0-8 of db:/data/\w+, with its name`},
		"a write in flight": {
			func() { appendToLog(1, false) }, slow(time.Second),
			`(?s)os.\(\*File\).Write: write /data/log.*also lost: a write to db:/data/log that was in flight`,
		},
		"a sync in flight": {func() { appendToLog(1, true) }, slow(600 * time.Microsecond), `written at losses_linux_test.go:\d+; the sync at step \d+ had not finished`},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Regexp(t, c.want, failure(t, afterPowerLoss(c.work, keepsSomething, c.opts...)).Report)
		})
	}
}

func TestTheFirstTenLinesNameTheRequestThatWasLost(t *testing.T) {
	report := failure(t, func(t *sim.T) {
		disks := simdisk.Mount(t, "/data")
		db := t.Node("db", func() {
			_ = http.ListenAndServe(":80", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				_ = os.WriteFile("/data"+r.URL.Path, []byte("order"), 0o600)
			}))
		})
		t.Settle()
		defer http.DefaultClient.CloseIdleConnections()
		for i := range 5 {
			_, err := http.Post(fmt.Sprint("http://db/order", i), "", nil)
			require.NoError(t, err)
		}
		disks.PowerLoss(db)
		if _, err := fs.Stat(disks.Snapshot("db"), "order2"); err != nil {
			t.Fatal("an acknowledged order is gone")
		}
	}).Report
	first := strings.Join(strings.Split(report, "\n")[:10], "\n")
	assert.Regexp(t, `(?s)200 OK to POST /order2 .*db loses power.*lost create: db:/data/order2.*led to the reply db -> test: 200 OK to POST /order2`, first)
	assert.Regexp(t, `(?s)sent: test -> db: POST /order2.*os.WriteFile: openat /data/order2`, report)
}

func TestWithoutFaultsTurnsLossesOff(t *testing.T) {
	work := func() {
		replaceConfig()
		appendToLog(3, false)
	}
	hasConfig := func(t *sim.T, disk fs.FS) {
		_, err := fs.Stat(disk, "config")
		require.NoError(t, err)
	}
	hasLog := func(t *sim.T, disk fs.FS) {
		log, _ := fs.ReadFile(disk, "log")
		require.Len(t, log, 3000)
	}
	for model, opts := range map[string][]simdisk.Option{"strict": nil, "ext4": {simdisk.Ext4()}} {
		for _, c := range []struct {
			check func(*sim.T, fs.FS)
			off   []string
		}{{hasConfig, []string{simdisk.LostEntry}}, {hasLog, []string{simdisk.LostWrite, simdisk.TornWrite}}} {
			t.Run(model+" "+c.off[0], func(t *testing.T) {
				body := afterPowerLoss(work, c.check, opts...)
				failure(t, body, sim.NoShrink())
				report := sim.Explore(t, body, sim.Base(1), sim.Runs(300), sim.WithoutFaults(c.off...))
				require.Nil(t, report.Failure)
				assert.Contains(t, report.Summary, fmt.Sprintf("fault %q", c.off[0]))
				assert.NotContains(t, strings.Join(report.Notes, "\n"), "turned nothing off")
			})
		}
	}
}
