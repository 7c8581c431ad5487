// Package redis runs go-redis and its pool against miniredis.
package redis
