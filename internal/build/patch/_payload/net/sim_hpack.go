package net

import "golang.org/x/net/http2/hpack"

// RacelabHeaderDecoder lends out the library's own decoder of HTTP/2 headers, which
// programs cannot import. The result takes one side's blocks, in order.
func RacelabHeaderDecoder() func(block []byte) (map[string]string, error) {
	decoder := hpack.NewDecoder(4096, nil)
	decoder.SetAllowedMaxDynamicTableSize(1 << 30) // whatever the peer has allowed
	return func(block []byte) (map[string]string, error) {
		fields, err := decoder.DecodeFull(block)
		headers := map[string]string{}
		for _, field := range fields {
			headers[field.Name] = field.Value
		}
		return headers, err
	}
}
