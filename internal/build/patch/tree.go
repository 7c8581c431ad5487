package patch

import (
	"bytes"
	"embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

//go:embed _payload
var payloads embed.FS

// tree collects edits to a GOROOT. Anchors always refer to the original text.
// A declaration is named "f", "T" or "T.method".
type tree struct {
	src     string
	release string // such as "go1.26"
	files   map[string]*file
	errs    []error
}

type file struct {
	text  []byte
	ast   *ast.File
	edits []edit
	tail  string
}

type edit struct {
	span
	text string
}

type span struct{ from, to int }

func (t *tree) failf(format string, args ...any) {
	t.errs = append(t.errs, fmt.Errorf(format, args...))
}

func (t *tree) open(path string) *file {
	if t.files[path] == nil {
		text, err := os.ReadFile(filepath.Join(t.src, filepath.FromSlash(path)))
		if err != nil {
			t.errs = append(t.errs, err)
		}
		t.files[path] = &file{text: text}
	}
	return t.files[path]
}

func (t *tree) parse(path string) *ast.File {
	f := t.open(path)
	if f.ast == nil {
		var err error
		if f.ast, err = parser.ParseFile(token.NewFileSet(), path, f.text, parser.SkipObjectResolution); err != nil {
			t.errs = append(t.errs, err)
		}
	}
	return f.ast
}

// offset holds because each file is alone in its FileSet.
func offset(p token.Pos) int { return int(p) - 1 }

func (t *tree) funcs(path string) []*ast.FuncDecl {
	var all []*ast.FuncDecl
	for _, d := range t.parse(path).Decls {
		if fn, ok := d.(*ast.FuncDecl); ok {
			all = append(all, fn)
		}
	}
	return all
}

func funcName(fn *ast.FuncDecl) string {
	if fn.Recv == nil {
		return fn.Name.Name
	}
	receiver := ""
	ast.Inspect(fn.Recv.List[0].Type, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && receiver == "" {
			receiver = id.Name
		}
		return receiver == ""
	})
	return receiver + "." + fn.Name.Name
}

func (t *tree) decl(path, name string) ast.Node {
	for _, d := range t.parse(path).Decls {
		switch d := d.(type) {
		case *ast.FuncDecl:
			if funcName(d) == name {
				return d
			}
		case *ast.GenDecl:
			for _, s := range d.Specs {
				if s, ok := s.(*ast.TypeSpec); ok && s.Name.Name == name {
					return s
				}
			}
		}
	}
	t.failf("%s: no declaration of %s", path, name)
	return nil
}

func (t *tree) splice(path string, at span, text string) {
	f := t.open(path)
	if strings.Count(text, "\n") != bytes.Count(f.text[at.from:at.to], []byte("\n")) {
		t.failf("%s: the edit %q would move lines", path, text)
	}
	f.edits = append(f.edits, edit{at, text})
}

// enter makes code the first statement of a function.
func (t *tree) enter(path, name, code string) {
	switch fn, _ := t.decl(path, name).(*ast.FuncDecl); {
	case fn != nil && fn.Body != nil:
		at := offset(fn.Body.Lbrace) + 1
		t.splice(path, span{at, at}, " "+code+";")
	default:
		t.failf("%s: %s is not a function with a body", path, name)
	}
}

type lexeme struct {
	span
	text string
}

func lex(text []byte, base int) []lexeme {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, 0)
	var all []lexeme
	for {
		pos, tok, lit := s.Scan()
		if tok == token.EOF {
			return all
		}
		if tok == token.SEMICOLON && lit == "\n" {
			continue
		}
		if lit == "" {
			lit = tok.String()
		}
		from := base + offset(pos)
		all = append(all, lexeme{span{from, from + len(lit)}, lit})
	}
}

// find returns where the tokens of code occur in a declaration, or, if name is
// empty, in the file. Spacing and comments do not matter.
func (t *tree) find(path, name, code string) []span {
	f := t.open(path)
	scope := span{0, len(f.text)}
	if name != "" {
		d := t.decl(path, name)
		if d == nil {
			return nil
		}
		scope = span{offset(d.Pos()), offset(d.End())}
	}
	have, want := lex(f.text[scope.from:scope.to], scope.from), lex([]byte(code), 0)
	var found []span
	for i := 0; i+len(want) <= len(have); i++ {
		if slices.EqualFunc(have[i:i+len(want)], want, func(a, b lexeme) bool { return a.text == b.text }) {
			found = append(found, span{have[i].from, have[i+len(want)-1].to})
		}
	}
	return found
}

// replace rewrites the first occurrence of old in a declaration. In code, "$0" stands for old.
func (t *tree) replace(path, name, old, code string) { t.rewrite(path, name, old, code, 1) }

// replaceAll rewrites every occurrence, of which there must be one at least.
func (t *tree) replaceAll(path, name, old, code string) { t.rewrite(path, name, old, code, -1) }

// after inserts code behind the first occurrence of anchor. Unlike replace, it
// leaves the anchor free for other topics.
func (t *tree) after(path, name, anchor, code string) {
	found := t.find(path, name, anchor)
	if len(found) == 0 {
		t.failf("%s: no %q in %s", path, anchor, name)
		return
	}
	t.splice(path, span{found[0].to, found[0].to}, code)
}

func (t *tree) rewrite(path, name, old, code string, most int) {
	found := t.find(path, name, old)
	if len(found) == 0 {
		t.failf("%s: no %q in %s", path, old, name)
	}
	for i, at := range found {
		if i == most {
			break
		}
		t.splice(path, at, strings.ReplaceAll(code, "$0", string(t.open(path).text[at.from:at.to])))
	}
}

// substitute rewrites what has no Go syntax: assembly and compiler directives.
func (t *tree) substitute(path, pattern, template string) {
	f, re := t.open(path), regexp.MustCompile(pattern)
	found := re.FindAllSubmatchIndex(f.text, -1)
	if len(found) == 0 {
		t.failf("%s: nothing matches %q", path, pattern)
	}
	for _, m := range found {
		t.splice(path, span{m[0], m[1]}, string(re.Expand(nil, []byte(template), f.text, m)))
	}
}

// appendTo adds declarations to the end of a file.
func (t *tree) appendTo(path, code string) { t.open(path).tail += "\n" + code + "\n" }

// create adds a file with the given text.
func (t *tree) create(path, text string) {
	if _, err := os.Stat(filepath.Join(t.src, filepath.FromSlash(path))); err == nil {
		t.failf("%s: Go has a file of that name", path)
	}
	t.files[path] = &file{text: []byte(text)}
}

// add adds files from the same paths below _payload. Any number of topics may ask for the same one.
func (t *tree) add(paths ...string) {
	for _, path := range paths {
		if t.files[path] == nil {
			t.create(path, t.payload(path))
		}
	}
}

func (t *tree) payload(name string) string {
	text, err := payloads.ReadFile("_payload/" + name)
	if err != nil {
		t.errs = append(t.errs, err)
	}
	return string(text)
}

func (t *tree) render() map[string][]byte {
	out := map[string][]byte{}
	for path, f := range t.files {
		slices.SortStableFunc(f.edits, func(a, b edit) int { return a.from - b.from })
		var text []byte
		done := 0
		for _, e := range f.edits {
			if e.from < done {
				t.failf("%s: the edit %q overlaps another", path, e.text)
				continue
			}
			text = append(append(text, f.text[done:e.from]...), e.text...)
			done = e.to
		}
		out[path] = append(append(text, f.text[done:]...), f.tail...)
	}
	return out
}
