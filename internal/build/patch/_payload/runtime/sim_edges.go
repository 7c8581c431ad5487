//go:build !libfuzzer

package runtime

// The linker puts these around the counters of the compiler's -d=libfuzzer, if there are any.
var __start___sancov_cntrs, __stop___sancov_cntrs [0]byte
