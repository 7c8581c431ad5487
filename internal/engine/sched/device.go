package sched

// Device is part of the machine that nodes run on, such as the network. It
// belongs to one run, and hears of events in the order in which devices were attached.
type Device interface {
	// Crash says that a node's process has died, as each does when the run ends.
	// Its goroutines are gone. Crash runs as if inside Enter, and must not block.
	Crash(n *Node)

	// EndRun is called outside the world, when nothing of the run is left.
	EndRun()
}

// Attach returns the run's device of type D, and makes it first if there is none.
func Attach[D Device](w *World, create func(*World) D) D {
	w.Enter()
	defer w.Leave()
	device, ok := Attached[D](w)
	if !ok {
		device = create(w)
		w.devices = append(w.devices, device)
	}
	return device
}

// Attached returns the run's device of type D, if it has one.
func Attached[D Device](w *World) (device D, ok bool) {
	for _, d := range w.devices {
		if device, ok = d.(D); ok {
			break
		}
	}
	return device, ok
}
