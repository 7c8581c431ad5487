// Package grpcretry runs gRPC, with its own name resolver, keep-alives and retry
// policy, across a partition. It calls the health service, so it needs no
// generated code.
package grpcretry
