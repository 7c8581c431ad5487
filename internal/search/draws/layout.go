package draws

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"pgregory.net/rapid"
)

// testedVersion is the release of rapid whose private types are mirrored here.
const testedVersion = "v1.3.0"

// These mirror rapid's two bit streams field by field. Only their shape
// matters, and sameShape checks it before any memory is shared.
type (
	randomSource struct {
		state struct{ a, b, c, d uint64 }
		tape
	}
	wordSource struct {
		unread []uint64
		tape
	}
	tape struct {
		words     []uint64
		groups    []group
		count     int
		recording bool
	}
	group struct {
		begin, end          int
		label               string
		standalone, discard bool
	}
)

// layout is what reflection found out about the linked rapid.
type layout struct {
	random, words  reflect.Type // the streams' struct types
	skip, stop     reflect.Type // what SkipNow and FailNow panic with
	tb, source     reflect.StructField
	logs, failed   reflect.StructField
	cleanups       reflect.StructField
	cleaning       reflect.StructField
	ctx, cancelCtx reflect.StructField
}

var linkedLayout = sync.OnceValues(func() (*layout, error) {
	l, err := inspect()
	if err != nil {
		return nil, fmt.Errorf("this release of pgregory.net/rapid is laid out differently from %s (%w): "+
			"run `go get pgregory.net/rapid@%[1]s`, or upgrade racelab", testedVersion, err)
	}
	return l, nil
})

func inspect() (l *layout, err error) {
	defer func() {
		if p := recover(); p != nil {
			l, err = nil, fmt.Errorf("inspecting it panicked: %v", p)
		}
	}()
	l = new(layout)
	if err := l.findFields(reflect.TypeFor[rapid.T]()); err != nil {
		return nil, err
	}

	rapid.Custom(func(t *rapid.T) bool {
		l.random = l.sourceType(t)
		l.skip, l.stop = panicType(t.SkipNow), panicType(t.FailNow)
		return rapid.Bool().Draw(t, "")
	}).Example(0)
	rapid.MakeFuzz(func(t *rapid.T) { l.words = l.sourceType(t) })(new(testing.T), nil)

	switch {
	case !sameShape(l.random, reflect.TypeFor[randomSource]()):
		return nil, fmt.Errorf("%v has other fields", l.random)
	case !sameShape(l.words, reflect.TypeFor[wordSource]()):
		return nil, fmt.Errorf("%v has other fields", l.words)
	case l.skip == l.stop || l.skip.Kind() != reflect.String || l.stop.Kind() != reflect.String:
		return nil, fmt.Errorf("it panics with %v and %v", l.skip, l.stop)
	}
	return l, nil
}

func (l *layout) findFields(t reflect.Type) error {
	for _, want := range []struct {
		into *reflect.StructField
		name string
		like reflect.Type
	}{
		{&l.tb, "tb", reflect.TypeFor[rapid.TB]()},
		{&l.source, "s", reflect.TypeFor[rapid.TB]()}, // any interface has this shape
		{&l.logs, "tbLog", reflect.TypeFor[bool]()},
		{&l.failed, "failed", reflect.TypeFor[string]()},
		{&l.cleanups, "cleanups", reflect.TypeFor[[]func()]()},
		{&l.cleaning, "cleaning", reflect.TypeFor[atomic.Bool]()},
		{&l.ctx, "ctx", reflect.TypeFor[context.Context]()},
		{&l.cancelCtx, "cancelCtx", reflect.TypeFor[context.CancelFunc]()},
	} {
		f, ok := t.FieldByName(want.name)
		if !ok || len(f.Index) != 1 || !sameShape(f.Type, want.like) {
			return fmt.Errorf("%v has no field %s like %v", t, want.name, want.like)
		}
		*want.into = f
	}
	return nil
}

func (l *layout) sourceType(t *rapid.T) reflect.Type {
	return settable(t, l.source).Elem().Type().Elem()
}

func panicType(f func()) (t reflect.Type) {
	defer func() { t = reflect.TypeOf(recover()) }()
	f()
	return nil
}

// sameShape reports whether memory of one type can be used as the other.
func sameShape(a, b reflect.Type) bool {
	if a.Kind() != b.Kind() || a.Size() != b.Size() {
		return false
	}
	switch a.Kind() {
	case reflect.Slice:
		return sameShape(a.Elem(), b.Elem())
	case reflect.Func:
		return a.ConvertibleTo(b)
	case reflect.Struct:
		if a.NumField() != b.NumField() {
			return false
		}
		for i := range a.NumField() {
			if a.Field(i).Offset != b.Field(i).Offset || !sameShape(a.Field(i).Type, b.Field(i).Type) {
				return false
			}
		}
	}
	return true
}

func field[F any](t *rapid.T, f reflect.StructField) *F {
	return (*F)(unsafe.Add(unsafe.Pointer(t), f.Offset))
}

func settable(t *rapid.T, f reflect.StructField) reflect.Value {
	return reflect.NewAt(f.Type, unsafe.Pointer(field[byte](t, f))).Elem()
}
