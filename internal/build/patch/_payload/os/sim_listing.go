//go:build unix

package os

// racelabReadDir is readdir for an invented directory, which holds links.
func (f *File) racelabReadDir(n int, mode readdirMode) (names []string, entries []DirEntry, infos []FileInfo, err error) {
	names, err = f.racelabList(n)
	if mode == readdirName {
		return names, nil, nil, err
	}
	for _, name := range names {
		if mode == readdirDirEntry {
			entries = append(entries, &unixDirent{parent: f.name, name: name, typ: ModeSymlink})
		} else {
			infos = append(infos, &fileStat{name: name, mode: ModeSymlink | 0o700})
		}
	}
	return nil, entries, infos, err
}
