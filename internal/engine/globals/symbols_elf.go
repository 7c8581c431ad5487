//go:build !darwin && !windows

package globals

import "debug/elf"

func readSymbols(path string) (all []symbol, err error) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	table, err := file.Symbols()
	for _, s := range table {
		if elf.ST_TYPE(s.Info) == elf.STT_OBJECT && s.Size > 0 {
			all = append(all, symbol{name: s.Name, addr: uintptr(s.Value), size: uintptr(s.Size)})
		}
	}
	return all, err
}
