package record

import (
	"fmt"
	"math"
	"reflect"
	"runtime/debug"
	"unsafe"

	"github.com/racelab/racelab/internal/model/trace"
)

// This file gives plain variables their values. The run knows only addresses, so it
// keeps the bytes there, and the source later says which of them are numbers.

// plainValue is the memory at a plain access, up to the end of its word.
type plainValue struct {
	step          int // its N
	before, after uint64
}

// wordAt reads from p to the next multiple of eight, which cannot cross a page.
// A fault is left for the program's own access to meet.
func wordAt(p unsafe.Pointer) (word uint64) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	for i := range 8 - uintptr(p)%8 {
		word |= uint64(*(*byte)(unsafe.Add(p, i))) << (8 * i)
	}
	return word
}

// ShowScalars gives a Value to each access to a variable that is written at a site
// whose kind is known. Call it after the run.
func (r *Recorder) ShowScalars(writtenAt func([]trace.Site) []reflect.Kind) {
	var writes []trace.Site
	places := map[int]int{} // in that list, by site
	for _, s := range r.trace.Steps {
		if _, listed := places[s.Site]; s.Op == trace.OpWrite && s.Object != 0 && !listed {
			places[s.Site], writes = len(writes), append(writes, r.trace.Sites[s.Site])
		}
	}
	written, kinds := writtenAt(writes), map[int]reflect.Kind{} // the latter by object
	for _, s := range r.trace.Steps {
		if s.Op == trace.OpWrite && s.Object != 0 && kinds[s.Object] == reflect.Invalid {
			kinds[s.Object] = written[places[s.Site]]
		}
	}
	values := r.plain
	for i := range r.trace.Steps {
		s := &r.trace.Steps[i]
		for len(values) > 0 && values[0].step < s.N {
			values = values[1:]
		}
		kind := kinds[s.Object]
		if kind == reflect.Invalid || len(values) == 0 || values[0].step != s.N {
			continue
		}
		switch s.Op {
		case trace.OpRead:
			s.Value = scalar(kind, values[0].before)
		case trace.OpWrite:
			s.Value = scalar(kind, values[0].before) + " -> " + scalar(kind, values[0].after)
		}
	}
}

func scalar(kind reflect.Kind, word uint64) string {
	switch kind {
	case reflect.Bool:
		return fmt.Sprint(uint8(word) != 0)
	case reflect.Int8:
		return fmt.Sprint(int8(word))
	case reflect.Int16:
		return fmt.Sprint(int16(word))
	case reflect.Int32:
		return fmt.Sprint(int32(word))
	case reflect.Int, reflect.Int64:
		return fmt.Sprint(int64(word))
	case reflect.Uint8:
		return fmt.Sprint(uint8(word))
	case reflect.Uint16:
		return fmt.Sprint(uint16(word))
	case reflect.Uint32:
		return fmt.Sprint(uint32(word))
	case reflect.Float32:
		return fmt.Sprint(math.Float32frombits(uint32(word)))
	case reflect.Float64:
		return fmt.Sprint(math.Float64frombits(word))
	}
	return fmt.Sprint(word)
}
