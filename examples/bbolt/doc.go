// Package bbolt runs go.etcd.io/bbolt on a disk that loses power.
package bbolt
