// Package reports checks what a failure's report says, through the public API.
package reports
