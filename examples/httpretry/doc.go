// Package httpretry runs net/http, with HTTP/2 over TLS, across a partition.
// Neither the client nor the server is given a dial or listen hook.
package httpretry
