// Package requirements tests what importing sim does to a user's go.mod.
package requirements
