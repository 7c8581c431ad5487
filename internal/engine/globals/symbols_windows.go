package globals

import "debug/pe"

func readSymbols(path string) (all []symbol, err error) {
	file, err := pe.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	for _, s := range file.Symbols {
		if section := int(s.SectionNumber) - 1; section >= 0 && section < len(file.Sections) {
			all = append(all, symbol{name: s.Name, addr: uintptr(file.Sections[section].VirtualAddress + s.Value)})
		}
	}
	return all, nil
}
