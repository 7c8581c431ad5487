// Package shop holds the bugs that simrun's tests look for.
package shop

import "sync"

// Stock counts what is left to sell.
type Stock struct {
	mu   sync.Mutex
	left int
}

// Left returns the count.
func (s *Stock) Left() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.left
}

// Buy takes one, if there is one.
func (s *Stock) Buy() {
	if s.Left() > 0 {
		s.mu.Lock() // </script><b id="made"> $(touch made)
		s.left--
		s.mu.Unlock()
	}
}
