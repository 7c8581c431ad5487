package globals

import (
	"debug/macho"
	"strings"
)

// debugEntry is the part of a symbol's type that marks an entry for the debugger.
const debugEntry = 0xe0

func readSymbols(path string) (all []symbol, err error) {
	file, err := macho.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if file.Symtab == nil {
		return nil, nil
	}
	for _, s := range file.Symtab.Syms {
		if s.Type&debugEntry == 0 && s.Sect != 0 {
			all = append(all, symbol{name: strings.TrimPrefix(s.Name, "_"), addr: uintptr(s.Value)})
		}
	}
	return all, nil
}
