package report

import "strings"

// Condense turns testify's labelled block into a message. Its stack and test
// name go, since the report has both. Other text is left as it is.
func Condense(message string) string {
	if !strings.HasPrefix(message, "\n\tError Trace:") {
		return message
	}
	sections, label := map[string][]string{}, ""
	for line := range strings.Lines(message) {
		head, text, _ := strings.Cut(strings.TrimPrefix(strings.TrimSuffix(line, "\n"), "\t"), "\t")
		if head = strings.TrimSpace(head); head != "" {
			label = head
		}
		sections[label] = append(sections[label], strings.TrimRight(text, " "))
	}
	lines := sections["Error:"]
	if len(lines) == 0 {
		return message
	}
	if extra := sections["Messages:"]; len(extra) > 0 {
		lines[0] = strings.TrimRight(lines[0], ":.") + ": " + strings.Join(extra, "\n")
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
