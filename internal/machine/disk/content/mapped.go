package content

import (
	"bytes"
	"os"
	"slices"
)

// Window is a part of a file that the program can store to without a system call.
type Window struct {
	Range
	by    *Origin
	watch Watch
}

// Watch visits, in order, the parts of r that may have been stored to since it last visited them.
type Watch func(r Range, visit func(Range))

// Shared returns the real, nameless file that mappings show, or nil if there is none yet.
func (f *File) Shared() *os.File { return f.shared }

// Share copies the content to an empty real file, and from then on keeps the two alike.
func (f *File) Share(empty *os.File) {
	f.shared = empty
	must(empty.Truncate(f.size))
	for e := range f.pages.extents(Range{0, f.size}) {
		f.share(e.data, e.offset)
	}
}

// OpenWindow says that r of the shared file is mapped for writing.
func (f *File) OpenWindow(r Range, by *Origin, watch Watch) *Window {
	w := &Window{r, by, watch}
	f.windows = append(f.windows, w)
	return w
}

// CloseWindow undoes OpenWindow.
func (f *File) CloseWindow(w *Window) {
	f.NoticeStores(w.Range)
	f.windows = slices.DeleteFunc(f.windows, func(other *Window) bool { return other == w })
}

func (f *File) share(p []byte, offset int64) {
	if f.shared != nil {
		_, err := f.shared.WriteAt(p, offset)
		must(err)
	}
}

// NoticeStores makes a Change of each page in r that the program has stored to.
func (f *File) NoticeStores(r Range) {
	for _, w := range f.windows {
		if part := w.Meet(r).Meet(Range{0, f.size}); !part.Empty() {
			w.watch(part.Widen(PageSize), func(r Range) { f.compare(r.Meet(Range{0, f.size}), w.by) })
		}
	}
}

func (f *File) compare(r Range, by *Origin) {
	var knownPage, sharedPage [PageSize]byte
	for offset := r.From; offset < r.To; offset += PageSize {
		n := min(PageSize, r.To-offset)
		known, shared := knownPage[:n], sharedPage[:n]
		_, err := f.shared.ReadAt(shared, offset)
		must(err)
		f.pages.read(known, offset)
		if bytes.Equal(known, shared) {
			continue
		}
		first, end := int64(0), n
		for known[first] == shared[first] {
			first++
		}
		for known[end-1] == shared[end-1] {
			end--
		}
		f.record(Store, Range{offset + first, offset + end}, f.size, by)
		f.put(shared[first:end], offset+first)
	}
}

// must is for the shared file, which is memory, and fails only when the machine has none left.
func must(err error) {
	if err != nil {
		panic("racelab: the memory behind a mapped file failed: " + err.Error())
	}
}
