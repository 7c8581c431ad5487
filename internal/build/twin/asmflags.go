package twin

import (
	"fmt"
	"slices"
	"strings"
)

const sysUnix = "golang.org/x/sys/unix"

// asmflags returns what makes all of x/sys/unix pass through package syscall. Two of its functions enter
// the kernel by themselves, for Exit, Umask and Getpid among others, and the go command accepts no overlay
// in the module cache. So a macro replaces each one's name with a jump, and leaves its body unused.
// Empty comments stand for spaces, which would need quotes that not every IDE passes on.
func asmflags(tc Toolchain, packages []*goPackage) goFlags {
	if tc.GOOS != "linux" || !slices.ContainsFunc(packages, func(p *goPackage) bool { return p.ImportPath == sysUnix }) {
		return nil
	}
	symbol := strings.NewReplacer(".", "·", "/", "∕").Replace(sysUnix)
	var macros []string
	for _, kind := range []string{"", "Raw"} {
		const noSplit = 4
		macros = append(macros, fmt.Sprintf("-D=·%[1]sSyscallNoError=%[2]s·%[1]sSyscallNoError(SB),%[3]d,$0-48;JMP/**/syscall·racelab%[1]sNoError(SB);TEXT/**/·unused%[1]s",
			kind, symbol, noSplit))
	}
	return goFlags{{"asmflags", sysUnix + "=" + joinWords(macros)}}
}
