package patch

func init() { register(patchIntrinsics) }

// patchIntrinsics gives a body to the one intrinsic that has only a panic.
// Dependencies are compiled with intrinsics off, and inline it through crypto/subtle.
func patchIntrinsics(t *tree) {
	t.enter("crypto/internal/constanttime/constant_time.go", "boolToUint8", "if b { return 1 }; return 0")
}
