package seedfile

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// toUTF8 honours a byte order mark: UTF-16 is what Windows PowerShell makes of
// redirected output. Adoption replaces this file; see copies.go.
func toUTF8(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // bad input becomes U+FFFD
	return text
}
