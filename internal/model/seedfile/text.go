package seedfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// decode returns data as UTF-8 with plain newlines and no byte order mark.
// UTF-16 is what Windows PowerShell makes of redirected output.
func decode(data []byte) string {
	var text string
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		text = fromUTF16(data, binary.LittleEndian)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		text = fromUTF16(data, binary.BigEndian)
	default:
		text = string(data)
	}
	text = strings.ReplaceAll(strings.TrimLeft(text, "\ufeff"), "\r\n", "\n")
	return strings.ReplaceAll(text, "\r", "\n")
}

func fromUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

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
