package simdisk_test

import "testing"

func TestExampleMount(test *testing.T) {
	t = test
	ExampleMount()
}
