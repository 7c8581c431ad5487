package seedfile

import (
	"errors"
	"strconv"
	"strings"
	"unicode"
)

const byteOrderMark = "\ufeff"

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// split returns the words of a line, up to a word that begins with #.
// A word may end in a Go string, which is unquoted.
func split(line string) ([]string, error) {
	var words []string
	for line != "" && line[0] != '#' {
		end := strings.IndexFunc(line, func(r rune) bool { return r == '"' || unicode.IsSpace(r) })
		if end < 0 {
			end = len(line)
		}
		word, rest := line[:end], line[end:]
		if strings.HasPrefix(rest, `"`) {
			quoted, err := strconv.QuotedPrefix(rest)
			if err != nil {
				return nil, errors.New("quoted text has no closing quote, or a bad escape")
			}
			text, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
			word, rest = word+text, rest[len(quoted):]
		}
		words = append(words, word)
		line = strings.TrimLeftFunc(rest, unicode.IsSpace)
	}
	return words, nil
}

// excerpt quotes the start of s for an error message.
func excerpt(s string) string {
	const limit = 40
	if len(s) > limit {
		return strconv.Quote(s[:limit]) + "..."
	}
	return strconv.Quote(s)
}
