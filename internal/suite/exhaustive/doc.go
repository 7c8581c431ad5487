// Package exhaustive checks exhaustive mode against a search that leaves nothing out.
package exhaustive
