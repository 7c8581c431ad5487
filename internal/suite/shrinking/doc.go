// Package shrinking checks what failures shrink to, through the public API.
package shrinking
