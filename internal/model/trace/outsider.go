package trace

// Outsider is a goroutine or a timer's function that began outside the simulation.
type Outsider struct {
	Func     string // "" for a timer with a channel
	Started  Site   // the go statement, or the timer's function
	WaitsFor string `json:",omitempty"` // Go's name for a goroutine's wait, if it waits
	Timer    bool   `json:",omitempty"`
	AtSetUp  bool   `json:",omitempty"` // init or TestMain started it, and no test
}
