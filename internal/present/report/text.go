package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line makes text safe to print on one line of a terminal: control characters,
// direction overrides and invalid bytes appear as Go escapes.
func Line(text string) string {
	var b strings.Builder
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, text[i])
		case r == '\t':
			b.WriteString("    ")
		case isControl(r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
		i += size
	}
	return b.String()
}

// Text is Line for text whose line breaks should stay.
func Text(text string) string {
	return strings.Join(lines(text, unlimited, unlimited), "\n")
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

const unlimited = 1 << 30

// lines splits text into at most maxLines safe lines of at most width characters.
func lines(text string, maxLines, width int) []string {
	all := strings.Split(strings.TrimRight(text, "\r\n"), "\n")
	kept := all
	if len(all) > maxLines {
		kept = all[:maxLines-1]
	}
	out := make([]string, 0, len(kept)+1)
	for _, line := range kept {
		out = append(out, clip(Line(strings.TrimRight(line, " \t\r")), width))
	}
	if more := len(all) - len(kept); more > 0 {
		out = append(out, "... "+Count(more, "more line"))
	}
	return out
}

func clip(text string, width int) string {
	if utf8.RuneCountInString(text) <= width {
		return text
	}
	return string([]rune(text)[:width-3]) + "..."
}

// Count returns "1 step" or "1,200 steps".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}

// Number writes n with thousands separators.
func Number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
