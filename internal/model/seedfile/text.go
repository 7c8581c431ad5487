package seedfile

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/racelab/racelab/internal/model/logtext"
)

// headerInLog finds a seed file's first line among other output.
var headerInLog = regexp.MustCompile(magic + ` \d+\s*$`)

// decode returns a file's text. If that is a piece of a log, it returns the first seed file in it.
func decode(data []byte) string {
	text := logtext.Decode(data)
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, magic) {
			return text
		} else if line != "" && line[0] != '#' {
			break
		}
	}
	var pasted []string
	test := ""
	for _, line := range logtext.Lines(text, headerInLog) {
		if len(pasted) == 0 && strings.HasPrefix(line.Text, magic) {
			test = line.Test
		} else if len(pasted) == 0 || line.Test != test {
			continue
		}
		if pasted = append(pasted, line.Text); line.Text == "end" {
			break
		}
	}
	return cmp.Or(strings.Join(pasted, "\n"), text)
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
