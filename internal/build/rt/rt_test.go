package rt

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var unexportedField = regexp.MustCompile(`; [a-z][^;}]*`)

// A build compiles only one of stock.go and linked.go, so no compiler compares them.
func TestStockAndLinkedDeclareTheSame(t *testing.T) {
	stock, linked := declarations(t, "stock.go"), declarations(t, "linked.go")
	payload := declarations(t, "../patch/_payload/runtime/sim_world.go", "../patch/_payload/runtime/sim_time.go", "../patch/_payload/runtime/sim_collect.go")

	// An alias in linked.go stands for the payload's type, with its methods.
	followed := map[string]string{}
	for name, shape := range linked {
		if !strings.HasPrefix(shape, "runtime.") {
			followed[name] = shape
			continue
		}
		target := strings.TrimPrefix(shape, "runtime.")
		for member, shape := range payload {
			if member == target || strings.HasPrefix(member, target+".") {
				followed[name+strings.TrimPrefix(member, target)] = unexportedField.ReplaceAllString(strings.ReplaceAll(shape, "*Sim", "*"), "")
			}
		}
	}
	require.Equal(t, "func(*Task) (int)", stock["Switch"])
	require.Contains(t, stock, "Clock.Read")
	assert.Equal(t, stock, followed)
}

// declarations maps each exported name to its signature, its underlying type, "const" or "var".
func declarations(t *testing.T, paths ...string) map[string]string {
	shapes := map[string]string{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				if decl.Name.IsExported() {
					shapes[receiver(decl)+decl.Name.Name] = "func" + fieldTypes(decl.Type.Params) + " " + fieldTypes(decl.Type.Results)
				}
			case *ast.GenDecl:
				addSpecs(shapes, decl)
			}
		}
	}
	return shapes
}

func addSpecs(shapes map[string]string, decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			if spec.Name.IsExported() {
				shapes[spec.Name.Name] = types.ExprString(spec.Type)
			}
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				if name.IsExported() {
					shapes[name.Name] = decl.Tok.String()
				}
			}
		}
	}
}

func receiver(fn *ast.FuncDecl) string {
	if fn.Recv == nil {
		return ""
	}
	return strings.TrimPrefix(types.ExprString(fn.Recv.List[0].Type), "*") + "."
}

func fieldTypes(fields *ast.FieldList) string {
	var list []string
	if fields != nil {
		for _, field := range fields.List {
			for range max(len(field.Names), 1) {
				list = append(list, types.ExprString(field.Type))
			}
		}
	}
	return "(" + strings.Join(list, ", ") + ")"
}
