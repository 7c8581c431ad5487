// Dist builds the release archives. Run it at the root of a git checkout:
//
//	go run ./internal/tools/dist [-o dist] [GOOS/GOARCH ...]
//
// An archive unpacks to a folder named racelab that holds the source, for a
// replace directive to point at, and bin/simrun.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const versionVariable = "github.com/racelab/racelab/internal/simrun/cli.version"

type file struct {
	name string
	mode fs.FileMode
	data []byte
}

// A release is what all archives share. Its time is the commit's, so that a
// commit always gives the same bytes.
type release struct {
	version string
	time    time.Time
	source  []file
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("dist: ")
	out := flag.String("o", "dist", "the `folder` to write to")
	flag.Parse()
	platforms := flag.Args()
	if len(platforms) == 0 {
		platforms = []string{runtime.GOOS + "/" + runtime.GOARCH}
	}
	if err := build(*out, platforms); err != nil {
		log.Fatal(err)
	}
}

func build(out string, platforms []string) error {
	r, err := readRelease()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range platforms {
		name, data, err := r.archive(platform)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(out, name), data, 0o666); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(data), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums.Bytes(), 0o666)
}

func git(args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w; archives are built from a git checkout", args[0], err)
	}
	return strings.TrimRight(string(out), "\n\x00"), nil
}

func readRelease() (*release, error) {
	version, err := git("describe", "--tags", "--always", "--dirty")
	if err != nil {
		return nil, err
	}
	committed, err := git("log", "-1", "--format=%cI")
	if err != nil {
		return nil, err
	}
	names, err := git("ls-files", "-z")
	if err != nil {
		return nil, err
	}
	r := &release{version: strings.ReplaceAll(version, "/", "-")}
	if r.time, err = time.Parse(time.RFC3339, committed); err != nil {
		return nil, err
	}
	for name := range strings.SplitSeq(names, "\x00") {
		info, err := os.Stat(name)
		if errors.Is(err, fs.ErrNotExist) { // deleted, and not yet committed
			continue
		} else if err != nil {
			return nil, err
		}
		f := file{name: name, mode: 0o644}
		if info.Mode()&0o100 != 0 {
			f.mode = 0o755
		}
		if f.data, err = os.ReadFile(name); err != nil {
			return nil, err
		}
		r.source = append(r.source, f)
	}
	return r, nil
}

func (r *release) archive(platform string) (name string, data []byte, err error) {
	goos, goarch, ok := strings.Cut(platform, "/")
	if !ok {
		return "", nil, fmt.Errorf("%q is not a platform such as linux/amd64", platform)
	}
	simrun, extension, write := file{name: "bin/simrun", mode: 0o755}, "tar.gz", r.writeTar
	if goos == "windows" {
		simrun.name, extension, write = "bin/simrun.exe", "zip", r.writeZip
	}
	if simrun.data, err = r.compile(goos, goarch); err != nil {
		return "", nil, fmt.Errorf("building simrun for %s: %w", platform, err)
	}
	var out bytes.Buffer
	err = write(&out, append([]file{simrun}, r.source...))
	return fmt.Sprintf("racelab-%s-%s-%s.%s", r.version, goos, goarch, extension), out.Bytes(), err
}

func (r *release) compile(goos, goarch string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "racelab-dist-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	out := filepath.Join(dir, "simrun")
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w -X "+versionVariable+"="+r.version, "-o", out, "./cmd/simrun")
	cmd.Env, cmd.Stderr = append(cmd.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch), os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(out)
}

func (r *release) writeTar(w io.Writer, files []file) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, f := range files {
		header := &tar.Header{Name: "racelab/" + f.name, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: r.time}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func (r *release) writeZip(w io.Writer, files []file) error {
	archive := zip.NewWriter(w)
	for _, f := range files {
		header := &zip.FileHeader{Name: "racelab/" + f.name, Method: zip.Deflate, Modified: r.time.UTC()}
		header.SetMode(f.mode)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
