package patch

// patchIntrinsics gives a body to the one intrinsic that has only a panic.
// Dependencies are compiled with intrinsics off, and inline it through crypto/subtle.
func patchIntrinsics(t *tree) {
	t.replace("crypto/internal/constanttime/constant_time.go", "boolToUint8",
		`panic("unreachable; must be intrinsicified")`, "if b { return 1 }; return 0")
}
