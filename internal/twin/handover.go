// Package twin builds a test binary's instrumented twin and hands over to it.
package twin

import "errors"

// Handover replaces this process with its instrumented twin.
func Handover() {}

// Err says why this process cannot simulate, or is nil if it can.
func Err() error {
	if instrumented {
		return nil
	}
	return errors.New("racelab: this binary has the stock runtime")
}
