// Package syscalls is the kernel's side of the simulated disks: it serves the
// system calls that name a mounted path or a descriptor that came from one, and
// lets the rest through. Its callers are inside Enter.
package syscalls
