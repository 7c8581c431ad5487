package seedfile

import (
	"encoding/binary"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

const byteOrderMark = "\ufeff"

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// colourCode is what a CI log adds to a line. A seed file's own text has its escapes quoted.
var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*m")

// decode returns a file's text. UTF-16 is what Windows PowerShell makes of redirected output.
func decode(data []byte) string {
	text := string(data)
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(data) >= 2 && order.Uint16(data) == '\ufeff' {
			units := make([]uint16, len(data)/2)
			_, _ = binary.Decode(data, order, units) // data is long enough
			text = string(utf16.Decode(units))
		}
	}
	return newlines.Replace(colourCode.ReplaceAllString(strings.TrimLeft(text, byteOrderMark), ""))
}

// split returns the words of a line, and its comment: the rest from a word that begins with #.
// A word may end in a Go string, which is unquoted.
func split(line string) (words []string, comment string, _ error) {
	for line != "" && line[0] != '#' {
		end := strings.IndexFunc(line, func(r rune) bool { return r == '"' || unicode.IsSpace(r) })
		if end < 0 {
			end = len(line)
		}
		word, rest := line[:end], line[end:]
		if strings.HasPrefix(rest, `"`) {
			quoted, err := strconv.QuotedPrefix(rest)
			if err != nil {
				return nil, "", errors.New("quoted text has no closing quote, or a bad escape")
			}
			text, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
			word, rest = word+text, rest[len(quoted):]
		}
		words = append(words, word)
		line = strings.TrimLeftFunc(rest, unicode.IsSpace)
	}
	return words, line, nil
}

// excerpt quotes the start of s for an error message.
func excerpt(s string) string {
	const limit = 40
	if len(s) > limit {
		return strconv.Quote(s[:limit]) + "..."
	}
	return strconv.Quote(s)
}
