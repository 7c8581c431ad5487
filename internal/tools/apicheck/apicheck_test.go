package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const releasedSource = `package p
const Limit = 3
var Default Options
type inner struct{ Depth int }
func (*inner) Reset() {}
type Options struct { *inner; Name string "json:\"name\""; private int }
func (o Options) Valid() bool { return true }
type Store interface{ Get(key string) int }
type Kind string
func Run(body func(n int), opts ...Options) error { return nil }
func First[T any](all []T) T { return all[0] }
`

func featuresOf(t *testing.T, source string) []string {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "p.go", source, 0)
	require.NoError(t, err)
	pkg, err := new(types.Config).Check("m/p", positions, []*ast.File{file}, nil)
	require.NoError(t, err)
	return packageFeatures("m", pkg)
}

func TestOnlyBreakingChangesFail(t *testing.T) {
	for _, c := range []struct{ name, old, new, lost string }{
		{"a new function", "const", "func New() {}\nconst", ""},
		{"a new field", "private int", "Added int", ""},
		{"renamed parameters", "body func(n int)", "f func(count int)", ""},
		{"a receiver that is now a value", "(*inner)", "(inner)", ""},
		{"a function gone", "func Run", "func run", "func Run(func(int), ...Options) (error)"},
		{"no longer variadic", "...Options", "[]Options", "func Run"},
		{"another value", "= 3", "= 4", "const Limit"},
		{"a variable's type", "Default Options", "Default *Options", "var Default"},
		{"a JSON name", `\"name\"`, `\"title\"`, "field Options.Name"},
		{"a promoted field", "Depth int", "Depth uint", "field Options.Depth"},
		{"a promoted method", "Reset", "Clear", "method (Options) Reset"},
		{"a receiver that is now a pointer", "(o Options)", "(o *Options)", "method (Options) Valid"},
		{"no longer comparable", "private int", "private []int", "type Options is comparable"},
		{"more to implement", "int }\ntype Kind", "int; Put() }\ntype Kind", "type Store needs only {Get}"},
		{"another underlying type", "Kind string", "Kind int", "type Kind string"},
		{"a tighter constraint", "T any", "T comparable", "func First[T any]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			require.Contains(t, releasedSource, c.old)
			err := compare(featuresOf(t, releasedSource), featuresOf(t, strings.Replace(releasedSource, c.old, c.new, 1)))
			if c.lost == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, "p: "+c.lost)
			}
		})
	}
}

func TestAnEmptyListIsNoPass(t *testing.T) {
	require.Error(t, compare(nil, []string{"p: func New()"}))
}

func TestFlagsAreReadFromHelp(t *testing.T) {
	require.Equal(t, []string{"simrun build: --output VALUE", "simrun build: -o is --output", "simrun build: --race"},
		simrunFlags("simrun build", "Examples:\n  --not  a flag\n\nFlags:\n  -o, --output file   the file\n      --race          as --other  does\n"))
	require.Equal(t, []string{"go test: -sim.runs", "go test: $SIM_RUNS is -sim.runs"},
		simFlags("  -sim.runs n\n    \tmake n runs; also $SIM_RUNS\n  -test.v\n    \tverbose\n"))
}
