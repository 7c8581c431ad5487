package baseline

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/source"
)

// Place is a line of source, without its number.
type Place struct {
	In     string // the declared function around it, or else the file's name
	Source string // "" if it cannot be read
}

func (p Place) compare(other Place) int {
	return cmp.Or(strings.Compare(p.In, other.In), strings.Compare(p.Source, other.Source))
}

// EntryOf describes a failure.
func EntryOf(pkg string, o *protocol.Outcome, sources *source.Reader) Entry {
	e := Entry{Package: pkg, Test: o.Test, Kind: o.Failure.Kind}
	for _, site := range Sites(o.Failure) {
		e.Places = append(e.Places, Place{cmp.Or(functionAt(site, sources), path.Base(site.File)), squeeze(sources.Line(site))})
	}
	slices.SortFunc(e.Places, Place.compare)
	return e
}

// Sites returns the lines that a failure's cause names.
func Sites(f *trace.Failure) (named []trace.Site) {
	all := append([]trace.Site{f.Site}, f.Accesses...)
	for _, wait := range f.Waits {
		all = append(all, wait.Site)
	}
	for _, site := range all {
		isSame := func(other trace.Site) bool { return other.File == site.File && other.Line == site.Line }
		if site.File != "" && strings.Contains(f.Cause+" ", " "+site.String()+" ") && !slices.ContainsFunc(named, isSame) {
			named = append(named, site)
		}
	}
	return named
}

// squeeze leaves out what formatting or a comment may change.
func squeeze(line string) string {
	if i := strings.LastIndex(line, " //"); i >= 0 && !strings.ContainsAny(line[i:], "\"`") {
		line = line[:i]
	}
	return strings.Join(strings.Fields(line), " ")
}

// functionAt reads the source, since the compiler's names for closures change with their number.
func functionAt(site trace.Site, sources *source.Reader) string {
	files := token.NewFileSet()
	file, _ := parser.ParseFile(files, "", strings.Join(sources.Lines(site.File), "\n"), parser.SkipObjectResolution) // it returns what it could parse
	for _, decl := range file.Decls {
		f, ok := decl.(*ast.FuncDecl)
		if !ok || site.Line < files.Position(f.Pos()).Line || site.Line > files.Position(f.End()).Line {
			continue
		}
		if f.Recv == nil || len(f.Recv.List) == 0 {
			return f.Name.Name
		}
		receiver, _, _ := strings.Cut(strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*"), "[")
		return receiver + "." + f.Name.Name
	}
	return ""
}
