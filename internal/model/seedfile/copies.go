package seedfile

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// An adopted test binary has only the standard library, so it cannot decode
// UTF-16. simrun decodes for it, into a folder of copies that are named after
// the original's content. The binary still opens and reports the original.

// EnvCopies is the variable that names the folder.
const EnvCopies = "RACELAB_SEED_COPIES"

// SaveCopy puts a UTF-8 copy of the file at path in dir, if it needs one.
func SaveCopy(dir, path string) error {
	data, err := readBytes(path)
	if err != nil {
		return nil // Read says why, if the file is ever wanted
	}
	text := toUTF8(data)
	if bytes.Equal(text, data) {
		return nil
	}
	return os.WriteFile(copyPath(dir, data), text, 0o600)
}

// FromCopy returns the copy that SaveCopy made of data, or else data.
func FromCopy(data []byte) []byte {
	if copiesDir == "" {
		return data
	}
	text, err := os.ReadFile(copyPath(copiesDir, data))
	if err != nil {
		return data
	}
	return text
}

// copiesDir is read before a TestMain can clear the environment.
var copiesDir = os.Getenv(EnvCopies)

func copyPath(dir string, data []byte) string {
	return filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256(data)))
}
