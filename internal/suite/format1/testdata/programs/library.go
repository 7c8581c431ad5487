package programs

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unique"
)

func files(o *observer) {
	dir := filepath.Join(o.dir, "work")
	must(0, os.RemoveAll(dir))
	must(0, os.Mkdir(dir, 0o777))
	path := filepath.Join(dir, "counter")
	journal := must(os.OpenFile(filepath.Join(dir, "journal"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666))
	together(3, func(i int) {
		for range 2 {
			text, err := os.ReadFile(path)
			n, _ := strconv.Atoi(string(text))
			o.see(i, n, errors.Is(err, fs.ErrNotExist))
			runtime.Gosched()
			temporary := must(os.CreateTemp(dir, "new"))
			o.see(filepath.Base(temporary.Name()), must(fmt.Fprint(temporary, n+1)), temporary.Close())
			o.see(os.Rename(temporary.Name(), path), must(fmt.Fprint(journal, i)))
		}
	})
	o.see(journal.Sync(), journal.Close(), must(os.ReadFile(journal.Name())), len(must(os.ReadDir(dir))))
}

func pipes(o *observer) {
	memoryOut, memoryIn := io.Pipe()
	realOut, realIn, err := os.Pipe()
	must(0, err)
	together(3, func(i int) {
		switch i {
		case 0:
			together(2, func(j int) {
				for k := range 3 {
					must(fmt.Fprintln(memoryIn, j, k))
				}
			})
			o.see(memoryIn.Close())
		case 1:
			o.see(must(io.Copy(realIn, memoryOut)), realIn.Close())
		case 2:
			for lines := bufio.NewScanner(realOut); lines.Scan(); {
				o.see(lines.Text())
			}
			o.see(realOut.Close())
		}
	})
}

// A sink has a scheduling point under the locks of those who write to it.
type sink struct {
	o      *observer
	writes atomic.Int32
}

func (s *sink) Write(p []byte) (int, error) {
	s.o.see(s.writes.Add(1), string(p))
	return len(p), nil
}

// library uses packages that have locks, pools and caches inside.
func library(o *observer) {
	out := &sink{o: o}
	logger := log.New(out, "", log.LstdFlags|log.LUTC)
	structured := slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return a
	}}))
	var buffer bytes.Buffer
	replacer := strings.NewReplacer("a", "bb", "cc", "d")
	together(3, func(i int) {
		for range 2 {
			logger.Println("worker", i)
			buffer.WriteString(replacer.Replace("acc"))
			buffer.Write(must(json.Marshal(struct{ Worker int }{i})))
			structured.Info("step", "worker", i, "same", unique.Make(i) == unique.Make(1))
			o.Log("worker", i)
			time.Sleep(time.Second)
		}
	})
	o.see(buffer.String())
}
