package structure

import (
	"fmt"
	"io/fs"
	"slices"
	"testing"
)

// maxFolders keeps a listing of internal/ short enough to show the flow at a glance.
const maxFolders = 12

func folderFaults(t *testing.T, tree fs.FS) []string {
	entries, err := fs.ReadDir(tree, "internal")
	if err != nil {
		t.Fatal(err)
	}
	folders := slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !entry.IsDir() })
	if len(folders) > maxFolders {
		return []string{fmt.Sprintf("internal/ lists %d folders; the most is %d", len(folders), maxFolders)}
	}
	return nil
}

func TestInternalListsFewFolders(t *testing.T) {
	reportFaults(t, folderFaults(t, checkout))
}

func TestAFolderTooManyIsFound(t *testing.T) {
	files := map[string]string{"internal/source.go": ""}
	for i := range maxFolders {
		files[fmt.Sprintf("internal/f%d/nested/a.go", i)] = ""
	}
	wantFaults(t, folderFaults(t, treeOf(files)))
	files["internal/more/notes.txt"] = ""
	wantFaults(t, folderFaults(t, treeOf(files)), "internal/ lists 13 folders; the most is 12")
}
