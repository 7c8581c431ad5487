package disk

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A copy of a mounted image has only what the kernel has sent to the device, as after a power loss.
func TestARealExt4LeavesOnlyStatesOfTheModel(t *testing.T) {
	if os.Getenv("RACELAB_FULL") != "1" {
		t.Skip("it mounts file systems, so it needs RACELAB_FULL=1")
	}
	top := t.TempDir()
	shell := func(script string) error {
		command := exec.Command("sh", "-ec", script)
		command.Dir = top
		if out, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", script, err, out)
		}
		return nil
	}
	if err := shell("mkdir live after; truncate -s 16M image; mkfs.ext4 -q -b 4096 image; mount -o loop image live"); err != nil {
		t.Skip("it needs root and loop devices: ", err)
	}
	defer func(simulated string) {
		data = simulated
		require.NoError(t, shell("umount -l live"))
	}(data)

	for i, c := range crashStates {
		for _, commits := range []bool{false, true} {
			name := fmt.Sprint("/", i, commits)
			data = top + "/live" + name
			must(os.CopyFS(data, filesOf(c.before)))
			must(shell("sync -f live"))
			time.Sleep(10 * time.Millisecond) // so that a write moves the times
			c.program()
			if commits { // as the journal's timer would
				syncFolder(top + "/live")
			}
			must(shell("cp image copy; mount -o loop copy after"))
			left := listingOf(os.DirFS(top + "/after" + name))
			must(shell("umount after; rm copy"))
			t.Logf("%s, commit %v: %q", c.name, commits, left)
			require.Contains(t, strings.Split(cmp.Or(c.ext4, c.strict), "|"), left, c.name)
		}
	}
}
