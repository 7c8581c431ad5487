// Package filecalls says which system calls act on files, and so are scheduling points.
//
// Calls on memory are left out, because allocators make them when their caches are
// empty, and a process's first run would then differ from its later ones.
package filecalls
