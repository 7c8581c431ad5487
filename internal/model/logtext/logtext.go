// Package logtext takes off what editors, shells and CI systems put around a program's output.
package logtext

import (
	"encoding/binary"
	"encoding/json"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

var (
	newlines   = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	colourCode = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")
	jsonEvent  = regexp.MustCompile(`\{"(Time|Action)":`)
	// prefixPart is what may differ between one line's time stamp and the next one's.
	prefixPart = regexp.MustCompile(`(?s)\d+|\pL+|\s+|.`)
)

// Decode returns a file's text, without colours. UTF-16 is what Windows PowerShell makes of redirected output.
func Decode(data []byte) string {
	text := string(data)
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(data) >= 2 && order.Uint16(data) == '\ufeff' {
			units := make([]uint16, len(data)/2)
			_, _ = binary.Decode(data, order, units) // data is long enough
			text = string(utf16.Decode(units))
		}
	}
	return newlines.Replace(colourCode.ReplaceAllString(strings.TrimLeft(text, "\ufeff"), ""))
}

// Line is one that a program printed.
type Line struct {
	Text string // without indentation
	Test string // if go test -json has said whose it is
}

// Lines returns what was printed. Whatever stands before the landmarks, such as a
// time stamp or a job's name, is taken off every line. The first pattern that occurs gives them.
func Lines(text string, landmarks ...*regexp.Regexp) []Line {
	lines := unwrap(text)
	prefix := prefixOf(lines, landmarks)
	for i := range lines {
		if prefix != nil {
			lines[i].Text = prefix.ReplaceAllString(lines[i].Text, "")
		}
		lines[i].Text = strings.TrimSpace(lines[i].Text)
	}
	return lines
}

// unwrap replaces the events of go test -json by their output. A long line takes several.
func unwrap(text string) (lines []Line) {
	partial := map[string]string{}
	for line := range strings.Lines(text) {
		var event struct{ Action, Package, Test, Output string }
		at := jsonEvent.FindStringIndex(line)
		if at == nil || json.Unmarshal([]byte(line[at[0]:]), &event) != nil || event.Action == "" {
			lines = append(lines, Line{Text: line})
			continue
		}
		key := event.Package + " " + event.Test
		output := partial[key] + colourCode.ReplaceAllString(event.Output, "")
		whole := strings.LastIndexByte(output, '\n') + 1
		for line := range strings.Lines(output[:whole]) {
			lines = append(lines, Line{line, event.Test})
		}
		partial[key] = output[whole:]
	}
	return lines
}

// prefixOf returns the commonest shape of what stands before a landmark, or nil if that is nothing.
func prefixOf(lines []Line, landmarks []*regexp.Regexp) *regexp.Regexp {
	const longest = 300
	counts, commonest := map[string]int{}, ""
	for _, landmark := range landmarks {
		for _, line := range lines {
			if at := landmark.FindStringIndex(line.Text); at != nil && at[0] <= longest {
				shape := prefixPart.ReplaceAllStringFunc(strings.TrimSpace(line.Text[:at[0]]), generalise)
				if counts[shape]++; counts[shape] > counts[commonest] {
					commonest = shape
				}
			}
		}
		if len(counts) > 0 {
			break
		}
	}
	if commonest == "" {
		return nil
	}
	// Some clocks leave out a fraction's zeros, and so its point.
	prefix, _ := regexp.Compile(`^\s*` + strings.ReplaceAll(commonest, `\d+\.\d+`, `\d+(?:\.\d+)?`)) // nil if the text is not UTF-8
	return prefix
}

func generalise(part string) string {
	switch first, _ := utf8.DecodeRuneInString(part); {
	case '0' <= first && first <= '9':
		return `\d+`
	case unicode.IsLetter(first):
		return `\pL+`
	case unicode.IsSpace(first):
		return `\s+`
	}
	return regexp.QuoteMeta(part)
}
