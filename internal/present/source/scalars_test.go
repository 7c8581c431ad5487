package source

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/trace"
)

func TestWrittenKinds(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"types.go":   "package p\ntype box struct{ n int16; on bool; s string }\nfunc newBox() *box { return new(box) }\n",
		"use.go":     "package p\nfunc count() {\nb := newBox()\nb.n++\nb.s = \"\"\n}\nfunc flip(b *box) {\nb.on = true\n}\n",
		"in_test.go": "package p\nfunc reset(b *box) {\nb.n = 0\n}\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	at := func(file string, line int) trace.Site {
		return trace.Site{File: filepath.Join(folder, file), Line: line}
	}

	require.Equal(t, []reflect.Kind{reflect.Int16, reflect.Invalid}, WrittenKinds([]trace.Site{at("use.go", 4), at("use.go", 5)}))
	// The first call left out these bodies.
	later := []trace.Site{at("use.go", 8), at("in_test.go", 3), at("use.go", 4), at("gone.go", 1)}
	require.Equal(t, []reflect.Kind{reflect.Bool, reflect.Int16, reflect.Int16, reflect.Invalid}, WrittenKinds(later))
}
