package twin

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// overlayFile is the format of go build -overlay.
type overlayFile struct{ Replace map[string]string }

// readOverlay reads the user's own -overlay, making its paths absolute.
func readOverlay(name, dir string) (map[string]string, error) {
	replace := map[string]string{}
	if name == "" {
		return replace, nil
	}
	data, err := os.ReadFile(absolute(dir, name))
	if err != nil {
		return nil, fmt.Errorf("reading -overlay: %w", err)
	}
	var file overlayFile
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("reading -overlay %s: %w", name, err)
	}
	for from, to := range file.Replace {
		if to != "" { // empty deletes the file
			to = absolute(dir, to)
		}
		replace[absolute(dir, from)] = to
	}
	return replace, nil
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// writeOverlay stores files, keyed by the absolute path that each stands in
// for, and returns an overlay file that also makes the user's replacements.
// Equal input gives equal paths.
func (c cache) writeOverlay(files map[string][]byte, user map[string]string) (string, error) {
	var identity []string
	paths := slices.Sorted(maps.Keys(files))
	for _, path := range paths {
		if _, clash := user[path]; clash {
			return "", fmt.Errorf("-overlay replaces %s, which racelab must patch; drop that entry", path)
		}
		identity = append(identity, path, string(files[path]))
	}
	for _, path := range slices.Sorted(maps.Keys(user)) {
		identity = append(identity, path, user[path])
	}
	dir := c.path(overlaysDir, digest(identity...))
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", c.unusable(err)
	}
	markUsed(dir)

	overlay := overlayFile{Replace: maps.Clone(user)}
	for i, path := range paths {
		stored := filepath.Join(dir, fmt.Sprintf("%d-%s", i, filepath.Base(path)))
		if err := ensureFile(stored, files[path]); err != nil {
			return "", c.unusable(err)
		}
		overlay.Replace[path] = stored
	}
	data, err := json.MarshalIndent(overlay, "", "\t")
	if err != nil {
		return "", err
	}
	name := filepath.Join(dir, "overlay.json")
	if err := ensureFile(name, data); err != nil {
		return "", c.unusable(err)
	}
	return name, nil
}
