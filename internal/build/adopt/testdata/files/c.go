package files

/*
#include <stdio.h>
#include <stdlib.h>

static int appendTo(const char *path) {
	FILE *f = fopen(path, "a");
	return f != NULL && fputs("C", f) >= 0 && fclose(f) == 0;
}
*/
import "C"

import "unsafe"

func init() {
	appendInC = func(path string) bool {
		text := C.CString(path)
		defer C.free(unsafe.Pointer(text))
		return C.appendTo(text) != 0
	}
}
