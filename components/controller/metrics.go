package controller

import (
	"fmt"
	"sync"
)

// metrics is a broker's registry of named sensors. It lasts as long as the
// process, through any number of terms as controller.
type metrics struct {
	mu      sync.Mutex
	sensors map[string]func() int
}

// register adds a sensor. A name can be registered only once.
func (m *metrics) register(name string, read func() int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, taken := m.sensors[name]; taken {
		return fmt.Errorf("a sensor named %q already exists", name)
	}
	if m.sensors == nil {
		m.sensors = make(map[string]func() int)
	}
	m.sensors[name] = read
	return nil
}

func (m *metrics) unregister(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.sensors, name)
}

func (m *metrics) read() map[string]int {
	m.mu.Lock()
	defer m.mu.Unlock()
	values := make(map[string]int, len(m.sensors))
	for name, read := range m.sensors {
		values[name] = read()
	}
	return values
}
