package time

import _ "unsafe"

//go:linkname simNoteSpan runtime.simNoteSpan
func simNoteSpan(d int64)
