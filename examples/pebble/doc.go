// Package pebble runs CockroachDB's Pebble on a disk that loses power.
package pebble
