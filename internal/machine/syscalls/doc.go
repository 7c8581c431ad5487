// Package syscalls stands between a program and Linux. One table describes each system
// call that matters, and a call passes through these stages until one of them ends it:
//
//  1. its scheduling point, if it acts on a file;
//  2. the process's standard streams, which are its own;
//  3. the simulated disks, which serve the paths below a mount and the descriptors that came from one;
//  4. the process's working directory and, in an adopted test, the private layer;
//  5. whatever else a process has for itself, or may not do to the real one;
//  6. the real kernel, after which the process's record hears what it now holds.
//
// Outside a world only the layer applies. All of this runs inside Enter.
package syscalls
