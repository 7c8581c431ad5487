// Package sqlite runs modernc.org/sqlite, in WAL mode, on a disk that loses power.
package sqlite
