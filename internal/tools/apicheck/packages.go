package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"slices"
	"strings"
)

// A listedPackage is what go list says of a package.
type listedPackage struct {
	ImportPath, Name, Export string
	Module                   struct{ Path string }
}

// goFeatures lists the exported API of each package in dir that another module can import.
func goFeatures(dir string) ([]string, error) {
	out, err := output(dir, "go", "list", "-export", "-json=ImportPath,Name,Export,Module", "./...")
	if err != nil {
		return nil, err
	}
	var features []string
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var listed listedPackage
		if err := decoder.Decode(&listed); err != nil {
			return nil, err
		}
		if listed.Name == "main" || listed.Export == "" || slices.Contains(strings.Split(listed.ImportPath, "/"), "internal") {
			continue
		}
		open := func(string) (io.ReadCloser, error) { return os.Open(listed.Export) }
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(listed.ImportPath)
		if err != nil {
			return nil, err
		}
		features = append(features, packageFeatures(listed.Module.Path, pkg)...)
	}
	return features, nil
}

// An api gathers one package's features. They leave out what callers cannot
// depend on, such as parameters' names and unexported fields.
type api struct {
	module   string
	pkg      *types.Package
	features []string
}

func packageFeatures(module string, pkg *types.Package) []string {
	a := &api{module: module, pkg: pkg}
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			a.add("const %s %s = %s", name, a.spell(object.Type()), object.Val().ExactString())
		case *types.Var:
			a.add("var %s %s", name, a.spell(object.Type()))
		case *types.Func:
			a.add("func %s%s", name, a.signature(object.Signature()))
		case *types.TypeName:
			a.addType(name, object.Type())
		}
	}
	return a.features
}

func (a *api) add(format string, args ...any) {
	a.features = append(a.features, a.shortPath(a.pkg)+": "+fmt.Sprintf(format, args...))
}

func (a *api) addType(name string, typ types.Type) {
	declared := name
	if generic, ok := typ.(interface{ TypeParams() *types.TypeParamList }); ok {
		declared += a.typeParams(generic.TypeParams())
	}
	switch underlying := typ.Underlying().(type) {
	case *types.Struct:
		a.add("type %s struct", declared)
		if types.Comparable(typ) {
			a.add("type %s is comparable", name)
		}
		a.addFields(name, typ, underlying)
	case *types.Interface:
		a.add("type %s interface", declared)
		var methods []string
		for method := range underlying.Methods() {
			methods = append(methods, method.Name())
		}
		// Where users can implement an interface, one more method breaks them.
		if !slices.ContainsFunc(methods, func(method string) bool { return !token.IsExported(method) }) {
			a.add("type %s needs only {%s}", name, strings.Join(methods, ", "))
		}
	default:
		a.add("type %s %s", declared, a.spell(underlying))
	}
	a.addMethods(name, typ)
	a.addMethods("*"+name, types.NewPointer(typ))
}

// addFields lists those fields of part that a selector on outer reaches.
func (a *api) addFields(name string, outer types.Type, part *types.Struct) {
	for i := range part.NumFields() {
		field := part.Field(i)
		if reached, _, _ := types.LookupFieldOrMethod(outer, true, field.Pkg(), field.Name()); reached != field {
			continue
		}
		if field.Exported() {
			a.add("field %s.%s %s", name, field.Name(), strings.TrimSpace(a.spell(field.Type())+" "+part.Tag(i)))
		}
		inner := field.Type().Underlying()
		if pointer, ok := inner.(*types.Pointer); ok {
			inner = pointer.Elem().Underlying()
		}
		if embedded, ok := inner.(*types.Struct); ok && field.Embedded() && embedded != part {
			a.addFields(name, outer, embedded)
		}
	}
}

func (a *api) addMethods(receiver string, typ types.Type) {
	for method := range types.NewMethodSet(typ).Methods() {
		if method.Obj().Exported() {
			a.add("method (%s) %s%s", receiver, method.Obj().Name(), a.signature(method.Type().(*types.Signature)))
		}
	}
}

func (a *api) signature(s *types.Signature) string {
	params, results := a.spellEach(s.Params()), a.spellEach(s.Results())
	if last := len(params) - 1; s.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	text := a.typeParams(s.TypeParams()) + "(" + strings.Join(params, ", ") + ")"
	if len(results) > 0 {
		text += " (" + strings.Join(results, ", ") + ")"
	}
	return text
}

func (a *api) typeParams(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var params []string
	for param := range list.TypeParams() {
		params = append(params, param.Obj().Name()+" "+a.spell(param.Constraint()))
	}
	return "[" + strings.Join(params, ", ") + "]"
}

func (a *api) spellEach(tuple *types.Tuple) (spelled []string) {
	for variable := range tuple.Variables() {
		spelled = append(spelled, a.spell(variable.Type()))
	}
	return spelled
}

func (a *api) spell(typ types.Type) string {
	if s, ok := typ.(*types.Signature); ok {
		return "func" + a.signature(s)
	}
	return types.TypeString(typ, func(pkg *types.Package) string {
		if pkg == a.pkg {
			return ""
		}
		return a.shortPath(pkg)
	})
}

func (a *api) shortPath(pkg *types.Package) string {
	return strings.TrimPrefix(pkg.Path(), a.module+"/")
}
