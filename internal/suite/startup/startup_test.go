package startup

import (
	"crypto/x509"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/protocol"
)

// play starts this binary as a user would.
func play(t *testing.T, env []string, args ...string) (output string, passed bool) {
	binary, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), binary, append([]string{"-test.v"}, args...)...)
	cmd.Env = append(append(os.Environ(), envPlay+"=1", protocol.EnvStartUp+"=", protocol.EnvBase+"="), env...)
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func find(t *testing.T, pattern, text string) string {
	t.Helper()
	require.Regexp(t, pattern, text)
	return regexp.MustCompile(pattern).FindString(text)
}

func TestAFailureReplaysInAnotherProcess(t *testing.T) {
	for _, workers := range []string{"1", "2"} {
		seeds := t.TempDir()
		out, passed := play(t, nil, "-test.run=PlayLostUpdate", "-sim.seeds="+seeds, "-sim.workers="+workers)
		require.False(t, passed, out)
		assert.NotContains(t, out, "note:")
		assert.NotContains(t, out, "-sim.base", "which would give another start-up")
		files, _ := filepath.Glob(filepath.Join(seeds, "*.seed"))
		require.Len(t, files, 1, out)

		for _, replay := range []string{"-sim.seed=" + files[0], "-sim.seeds=" + seeds} {
			out, passed = play(t, nil, "-test.run=PlayLostUpdate", replay)
			require.False(t, passed, out)
			assert.Contains(t, out, "a deposit was lost")
			assert.Contains(t, out, filepath.Base(files[0]))
			assert.NotContains(t, out, "note:", "so the replay is exact")
		}
	}
}

func TestABaseFixesStartUpAndNothingElseDoes(t *testing.T) {
	hash := func(args ...string) string {
		out, _ := play(t, nil, append(args, "-test.run=PlayHash")...)
		return find(t, `hash \w+`, out)
	}
	assert.Equal(t, hash("-sim.base=1"), hash("-sim.base=1"))
	assert.NotEqual(t, hash(), hash())
}

func TestABaseForAllTestsFixesGeneratorsAndSparesOrdinaryTests(t *testing.T) {
	drawn := func() string {
		out, passed := play(t, nil, "-sim.base=1", "-test.skip=^TestA|PlayLostUpdate")
		require.True(t, passed, out)
		require.Contains(t, out, "--- PASS: TestOrdinary")
		return find(t, `drawn \d+ \d+`, out)
	}
	assert.Equal(t, drawn(), drawn())
}

func TestAKeyThatIsNoSecretIsNamed(t *testing.T) {
	key := func(args ...string) string {
		path := filepath.Join(t.TempDir(), "signing.key")
		out, _ := play(t, []string{envFile + "=" + path}, append(args, "-test.run=PlayHash")...)
		assert.Regexp(t, `warning: .*crypto/rand.*signing\.key`, out)
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(text)
	}
	assert.NotEqual(t, key(), key())
	key("-sim.base=1")
}

func TestOrdinary(t *testing.T) {
	assert.Equal(t, os.Getpid(), startPid)
	assert.WithinDuration(t, time.Now(), startedAt.UTC(), time.Since(startedAt)+5*time.Second)
	assert.Greater(t, time.Since(startedAt), 10*time.Millisecond)
	roots := x509.NewCertPool()
	roots.AddCert(certificate)
	_, err := certificate.Verify(x509.VerifyOptions{Roots: roots})
	assert.NoError(t, err)
}
