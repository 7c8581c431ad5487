package sched

import (
	"time"
	"unsafe"
)

// View is all that a Strategy sees of the world.
type View struct{ w *World }

func (v View) Runnable() []*Task                   { return v.w.Runnable() }
func (v View) Default() *Task                      { return v.w.Default() }
func (v View) Running() *Task                      { return v.w.Running() }
func (v View) Now() time.Duration                  { return v.w.Now() }
func (v View) Expect(id int)                       { v.w.Expect(id) }
func (v View) ForgoPreemption() bool               { return v.w.ForgoPreemption() }
func (v View) TrackLibrary(list *[]unsafe.Pointer) { v.w.TrackLibrary(list) }
func (v View) Unseen() uint64                      { return v.w.Unseen() }
