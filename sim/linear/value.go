package linear

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// spell returns a text that equal values share, and that later changes to the value do not reach.
func spell(value any) string {
	switch v := value.(type) {
	case nil:
		return "nil"
	case int:
		return strconv.Itoa(v)
	case bool:
		return strconv.FormatBool(v)
	}
	return spellValue(reflect.ValueOf(value), nil)
}

// A place is a pointer, a map or a slice that a value is being reached through.
type place struct {
	address uintptr
	of      reflect.Type
}

func spellValue(v reflect.Value, path []place) string {
	switch v.Kind() {
	case reflect.Interface:
		if !v.IsNil() {
			return spellValue(v.Elem(), path)
		}
		return "nil"
	case reflect.Pointer, reflect.Map, reflect.Slice:
		here := place{v.Pointer(), v.Type()}
		if v.Kind() == reflect.Pointer && v.IsNil() {
			return "nil"
		} else if slices.Contains(path, here) {
			return "cycle"
		}
		path = append(path, here)
	}
	if v.CanInterface() {
		switch known := v.Interface().(type) {
		case error:
			return "error(" + strconv.Quote(known.Error()) + ")"
		case time.Time:
			return known.UTC().Format(time.RFC3339Nano)
		case time.Duration:
			return known.String()
		}
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer:
		return "&" + spellValue(v.Elem(), path)
	case reflect.String:
		return strconv.Quote(v.String())
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			parts = append(parts, spellValue(v.Index(i), path))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Struct:
		for i := range v.NumField() {
			parts = append(parts, spellValue(v.Field(i), path))
		}
		name, _, _ := strings.Cut(v.Type().Name(), "[")
		return name + "{" + strings.Join(parts, " ") + "}"
	case reflect.Map:
		for key, element := range v.Seq2() {
			parts = append(parts, spellValue(key, path)+":"+spellValue(element, path))
		}
		slices.Sort(parts)
		return "map[" + strings.Join(parts, " ") + "]"
	case reflect.Chan, reflect.Func, reflect.UnsafePointer:
		if v.IsNil() {
			return "nil"
		}
		return v.Kind().String()
	case reflect.Bool:
		return strconv.FormatBool(v.Bool())
	}
	switch { // and not through fmt, which would call the program's String methods
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		return fmt.Sprint(v.Float())
	}
	return fmt.Sprint(v.Complex())
}
