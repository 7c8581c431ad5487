package protocol

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// RunPattern returns the -run pattern that selects these tests or subtests and no other.
func RunPattern(tests ...string) string {
	patterns := make([]string, len(tests))
	for i, test := range tests {
		patterns[i] = "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
	}
	return AnyOf(patterns...)
}

var escaped = regexp.MustCompile(`\\(.)`)

// OnlyTest undoes RunPattern. It returns "" for any other pattern.
func OnlyTest(pattern string) string {
	parts := strings.Split(pattern, "/")
	for i, part := range parts {
		parts[i] = escaped.ReplaceAllString(strings.TrimSuffix(strings.TrimPrefix(part, "^"), "$"), "$1")
	}
	if test := strings.Join(parts, "/"); RunPattern(test) == pattern {
		return test
	}
	return ""
}

// AnyOf joins patterns, leaving out the empty ones.
func AnyOf(patterns ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(patterns), func(p string) bool { return p == "" }), "|")
}

// Within reports whether a test is the other one, or one of its subtests at any depth.
func Within(test, other string) bool {
	rest, ok := strings.CutPrefix(test, other)
	return ok && (rest == "" || rest[0] == '/')
}

// Filter selects tests as go test's -run and -skip do. The zero Filter selects all.
type Filter struct{ run, skip []levels }

// levels is one alternative of a pattern, with an expression for each part of a name.
type levels []*regexp.Regexp

// NewFilter compiles the two patterns. An empty one has no effect.
func NewFilter(run, skip string) (f Filter, err error) {
	if f.run, err = compile(run); err == nil {
		f.skip, err = compile(skip)
	}
	return f, err
}

// Selects reports whether go test would start the test.
func (f Filter) Selects(test string) bool {
	parts := strings.Split(test, "/")
	runs := len(f.run) == 0 || slices.ContainsFunc(f.run, func(l levels) bool { return l.match(parts) })
	return runs && !slices.ContainsFunc(f.skip, func(l levels) bool { return len(l) <= len(parts) && l.match(parts) })
}

func (l levels) match(parts []string) bool {
	for i := range min(len(l), len(parts)) {
		if !l[i].MatchString(parts[i]) {
			return false
		}
	}
	return true
}

// patternToken is an escape, a class of characters, or any one character.
var patternToken = regexp.MustCompile(`(?s)\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|.`)

// compile cuts a pattern at each bar and slash that stands outside all brackets.
func compile(pattern string) (alternatives []levels, _ error) {
	if pattern == "" {
		return nil, nil
	}
	var current levels
	expression, depth := "", 0
	tokens := append(patternToken.FindAllString(strings.Map(underscore, pattern), -1), "|")
	for i, token := range tokens {
		if token != "/" && token != "|" || depth > 0 && i < len(tokens)-1 {
			expression += token
			depth += map[string]int{"(": 1, ")": -1}[token]
			continue
		}
		level, err := regexp.Compile(expression)
		if err != nil {
			return nil, err
		}
		if current, expression = append(current, level), ""; token == "|" {
			alternatives, current = append(alternatives, current), nil
		}
	}
	return alternatives, nil
}

// underscore replaces a space, as package testing does in names and in patterns.
func underscore(r rune) rune {
	if unicode.IsSpace(r) {
		return '_'
	}
	return r
}
