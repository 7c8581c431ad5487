// Package consistency tests package linear on objects and services with planted mistakes, and on their correct twins.
package consistency
