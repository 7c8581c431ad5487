// Package asm has a function in assembly.
package asm

func Nothing()
