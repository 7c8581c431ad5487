package seedfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/model/protocol"
)

// Rewrite puts o in place of the run in the seed file at path, as Write does.
// It keeps the file's comments and permissions, and any link to it.
func Rewrite(path string, o *protocol.Outcome) error {
	if err := rewrite(path, o); err != nil {
		return fmt.Errorf("cannot rewrite the seed file %s: %w", path, err)
	}
	return nil
}

func rewrite(path string, o *protocol.Outcome) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	old, err := readBytes(path)
	if err != nil {
		return err
	}
	return replace(path, []byte(withComments(string(Marshal(o)), commentsOf(decode(old)))), info.Mode().Perm())
}

// A comment stands above or beside a line. Its subject is "" if no line follows it.
type comment struct {
	text, subject string
	beside        bool
}

// subjectOf returns what a line is about, which is the same in a rewritten file: its key, and a choice's who and at.
func subjectOf(words []string) string {
	subject := words[0]
	for _, word := range words[1:] {
		if strings.HasPrefix(word, "who=") || strings.HasPrefix(word, "at=") {
			subject += " " + word
		}
	}
	return subject
}

func commentsOf(text string) (comments []comment) {
	placed := 0
	for line := range strings.Lines(text) {
		words, text, _ := split(strings.TrimSpace(line))
		if text != "" && text != greeting {
			comments = append(comments, comment{text: text, beside: len(words) > 0})
		}
		for ; len(words) > 0 && placed < len(comments); placed++ {
			comments[placed].subject = subjectOf(words)
		}
	}
	return comments
}

// withComments gives each comment to the first line with its subject. The others go to the end, with their subjects.
func withComments(text string, comments []comment) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if words, _, _ := split(line); len(words) > 0 {
			subject, hasComment := subjectOf(words), false
			comments = slices.DeleteFunc(comments, func(c comment) bool {
				switch {
				case c.subject != subject || hasComment:
					return false
				case c.beside:
					line, hasComment = line+" "+c.text, true
				default:
					b.WriteString(c.text + "\n")
				}
				return true
			})
		}
		b.WriteString(line + "\n")
	}
	for i, c := range comments {
		if c.subject != "" && (i == 0 || comments[i-1].subject != c.subject) {
			fmt.Fprintf(&b, "# On a line that is gone, %s:\n", quote(c.subject))
		}
		b.WriteString(c.text + "\n")
	}
	return b.String()
}
