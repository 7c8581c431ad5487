package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/racelab/racelab/internal/model/trace"
)

// longestName keeps an elaborate expression from crowding a step's line.
const longestName = 32

// A use is an operation on one line.
type use struct {
	line int
	op   trace.Op
}

// operands holds, for each use in a file, the distinct expressions that it may act on.
type operands map[use][]string

var parsed = struct {
	sync.Mutex
	files map[string]operands
}{files: map[string]operands{}}

// Name returns what the source calls the object of an operation, such as "s.mu".
// It goes by syntax alone, and returns "" unless the line has just one candidate.
func Name(at trace.Site, op trace.Op) string { return operandsOf(at).name(use{at.Line, op}) }

// Channels returns what the source calls those of the select at a line.
func Channels(at trace.Site) []string { return operandsOf(at)[use{at.Line, trace.OpSelect}] }

func operandsOf(at trace.Site) operands {
	if !filepath.IsAbs(at.File) {
		return nil
	}
	parsed.Lock()
	defer parsed.Unlock()
	in, ok := parsed.files[at.File]
	if !ok {
		in = parse(strings.Join(read(at.File), "\n"))
		parsed.files[at.File] = in
	}
	return in
}

func (o operands) name(u use) string {
	if names := o[u]; len(names) == 1 && len(names[0]) <= longestName {
		return names[0]
	}
	return ""
}

var methodOps = map[string][]trace.Op{
	"Lock": {trace.OpLock, trace.OpWriteLock}, "Unlock": {trace.OpUnlock, trace.OpWriteUnlock},
	"TryLock": {trace.OpTryLock, trace.OpTryWriteLock}, "TryRLock": {trace.OpTryReadLock},
	"RLock": {trace.OpReadLock}, "RUnlock": {trace.OpReadUnlock},
	"Wait": {trace.OpCondWait, trace.OpGroupWait}, "Signal": {trace.OpSignal}, "Broadcast": {trace.OpBroadcast},
	"Add": {trace.OpAdd, trace.OpGroupAdd}, "Done": {trace.OpGroupAdd}, "Go": {trace.OpGroupAdd}, "Do": {trace.OpOnce},
	"Load": {trace.OpLoad, trace.OpMapLoad}, "Store": {trace.OpStore, trace.OpMapStore}, "Range": {trace.OpMapLoad},
	"Swap": {trace.OpSwap, trace.OpMapStore}, "CompareAndSwap": {trace.OpCompareAndSwap, trace.OpMapStore},
	"LoadOrStore": {trace.OpMapStore}, "LoadAndDelete": {trace.OpMapStore}, "Delete": {trace.OpMapStore},
	"And": {trace.OpBitwise}, "Or": {trace.OpBitwise}, "Get": {trace.OpPool}, "Put": {trace.OpPool},
	"Stop": {trace.OpTimer}, "Reset": {trace.OpTimer}, "Err": {trace.OpContextErr},
}

var builtinOps = map[string][]trace.Op{
	"close": {trace.OpClose}, "len": {trace.OpChanLen}, "delete": {trace.OpMapWrite}, "clear": {trace.OpMapWrite},
}

// finder collects a file's operands.
type finder struct {
	files *token.FileSet
	found operands
}

func parse(text string) operands {
	f := finder{token.NewFileSet(), operands{}}
	if file, err := parser.ParseFile(f.files, "", text, parser.SkipObjectResolution); err == nil {
		ast.Inspect(file, f.visit)
	}
	return f.found
}

func (f finder) add(at token.Pos, object ast.Expr, ops ...trace.Op) {
	name := strings.TrimPrefix(types.ExprString(object), "&")
	for _, op := range ops {
		if u := (use{f.files.Position(at).Line, op}); !slices.Contains(f.found[u], name) {
			f.found[u] = append(f.found[u], name)
		}
	}
}

func (f finder) visit(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.SendStmt:
		f.add(n.Arrow, n.Chan, trace.OpSend, trace.OpTrySend)
	case *ast.UnaryExpr:
		if n.Op == token.ARROW {
			f.add(n.OpPos, n.X, trace.OpRecv, trace.OpTryRecv)
		}
	case *ast.SelectStmt:
		f.selection(n)
	case *ast.RangeStmt:
		f.add(n.Range, n.X, trace.OpRecv, trace.OpMapRead)
	case *ast.IndexExpr:
		f.add(n.Lbrack, n.X, trace.OpMapRead)
	case *ast.IncDecStmt:
		f.assigned(n.X)
		f.add(n.TokPos, n.X, trace.OpRead)
	case *ast.AssignStmt:
		f.assignment(n)
	case *ast.CallExpr:
		f.call(n)
	case *ast.IfStmt:
		f.condition(n.Cond)
	case *ast.ForStmt:
		f.condition(n.Cond)
	}
	return true
}

func (f finder) selection(n *ast.SelectStmt) {
	for _, clause := range n.Body.List {
		var received ast.Expr
		switch comm := clause.(*ast.CommClause).Comm.(type) {
		case *ast.SendStmt:
			f.add(n.Select, comm.Chan, trace.OpSelect)
		case *ast.ExprStmt:
			received = comm.X
		case *ast.AssignStmt:
			received = comm.Rhs[0]
		}
		if arrow, ok := ast.Unparen(received).(*ast.UnaryExpr); ok {
			f.add(n.Select, arrow.X, trace.OpSelect)
		}
	}
}

func (f finder) assignment(n *ast.AssignStmt) {
	if n.Tok == token.DEFINE {
		return
	}
	for _, target := range n.Lhs {
		f.assigned(target)
	}
	for _, value := range n.Rhs {
		if !isSimple(value) { // making it may write too, so the line has no single candidate
			f.add(n.TokPos, value, trace.OpWrite)
		}
	}
}

func (f finder) assigned(target ast.Expr) {
	f.add(target.End(), target, trace.OpWrite)
	if index, ok := target.(*ast.IndexExpr); ok {
		f.add(index.Lbrack, index.X, trace.OpMapWrite)
	}
}

// isSimple reports whether evaluating e writes nothing.
func isSimple(e ast.Expr) bool {
	simple := true
	ast.Inspect(e, func(n ast.Node) bool {
		switch n.(type) {
		case *ast.CallExpr, *ast.CompositeLit, *ast.FuncLit:
			simple = false
		}
		return simple
	})
	return simple
}

// condition notes the read in a test of one variable, such as "!s.closed" or "n == 0".
func (f finder) condition(e ast.Expr) {
	switch n := e.(type) {
	case *ast.UnaryExpr:
		if n.Op == token.NOT {
			f.condition(n.X)
		}
	case *ast.BinaryExpr:
		other, isName := n.Y.(*ast.Ident)
		if _, isLiteral := n.Y.(*ast.BasicLit); isLiteral || isName && other.Name == "nil" {
			f.condition(n.X)
		}
	case *ast.Ident, *ast.SelectorExpr:
		f.add(e.End(), e, trace.OpRead)
	}
}

func (f finder) call(n *ast.CallExpr) {
	switch function := n.Fun.(type) {
	case *ast.Ident:
		if len(n.Args) > 0 {
			f.add(n.Lparen, n.Args[0], builtinOps[function.Name]...)
		}
	case *ast.SelectorExpr:
		if pkg, ok := function.X.(*ast.Ident); ok && pkg.Name == "atomic" && len(n.Args) > 0 {
			f.add(n.Lparen, n.Args[0], methodOps[withoutType(function.Sel.Name)]...)
		} else {
			f.add(n.Lparen, function.X, methodOps[function.Sel.Name]...)
		}
	}
}

// withoutType turns "AddInt32" into "Add".
func withoutType(function string) string {
	for _, typ := range []string{"Int", "Uint", "Pointer"} {
		function, _, _ = strings.Cut(function, typ)
	}
	return function
}
