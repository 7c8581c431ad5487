package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/racelab/racelab/bench/internal/trial"
)

const (
	simulated = "github.com/racelab/racelab/bench"
	peers     = simulated + "/peers"
)

// lab runs test binaries, and keeps their files in dir.
type lab struct {
	ctx context.Context
	dir string
}

// command prepares a process that writes its result to the returned file.
func (l lab) command(env []string, name string, args ...string) (*exec.Cmd, string, error) {
	result := filepath.Join(l.dir, "result")
	cmd := exec.CommandContext(l.ctx, name, args...)
	cmd.Env = append(append(os.Environ(), trial.EnvOutput+"="+result), env...)
	return cmd, result, os.RemoveAll(result)
}

// goTest runs one test of a package, and returns what it wrote.
func goTest[Result any](l lab, pkg, test string, env ...string) (result Result, err error) {
	cmd, path, err := l.command(env, "go", "test", "-count=1", "-timeout=0", "-run=^"+test+"$", pkg)
	if err != nil {
		return result, err
	}
	return resultOf[Result](cmd, path)
}

// resultOf runs cmd, and returns what it wrote to path.
func resultOf[Result any](cmd *exec.Cmd, path string) (result Result, err error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return result, fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return result, err
	}
	err = json.Unmarshal(data, &result)
	return result, err
}

// buildPeers returns the path of the peers' test binary.
func (l lab) buildPeers(name string, flags ...string) (string, error) {
	path := filepath.Join(l.dir, name+".exe")
	args := append(append([]string{"test", "-c", "-o", path}, flags...), peers)
	cmd := exec.CommandContext(l.ctx, "go", args...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s(-peer-trials=0 leaves the peers out)", cmd, err, out)
	}
	return path, nil
}
