// Package layer keeps a process's changes away from the real files, on Linux.
//
// The program sees the real tree. Whatever it is about to change is first raised: copied to
// the same path below a private folder, the upper tree. A Layer only says which path a
// system call is to get, so the kernel still performs each one, and gives its own errors.
//
// A raised folder is merged: it shows each entry of the real one that has not been settled,
// which is to say raised, created or removed. A folder is raised whole before it moves, so
// a merged one always stands over the real folder of the same path.
package layer
