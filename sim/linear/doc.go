// Package linear finds consistency bugs with no checker to write. It fails a run
// whose calls are not linearizable: no order of them, one at a time, gives the
// same results and keeps each call after those that returned before it began.
//
// [Check] tests an object, such as a map or a queue, against itself. It makes up
// the calls and the goroutines.
//
// [NewKV], [NewLog], [NewQueue], [NewLock], [NewLease] and [NewHistory] test a
// service. The test makes the calls, under whatever faults it likes, and wraps each.
//
// # Histories
//
// A history belongs to one run, and any goroutine of any node may use it. It records
// until the body returns, and is checked if the run passes otherwise. Recording and
// checking take no steps. A history that is too tangled to check fails the run.
//
// A call that returns an error, panics or dies with its node has an unknown fate: it may
// take effect at any later time, or never. Use [NoEffect] where you know better. Each
// call takes effect at most once, so give each attempt of a retry a call of its own.
//
// Values that differ from call to call show more bugs, and are quicker to check.
//
// # Results
//
// A result is compared by the value that it has when its call returns. Pointers are
// followed, errors are compared by their text, and numbers whatever their type.
package linear
