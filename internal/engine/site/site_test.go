package site

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/racelab/racelab/internal/model/trace"
)

func TestShortName(t *testing.T) {
	for function, want := range map[string]string{
		"example.com/pkg.(*Record).Ack":      "ack",
		"example.com/pkg.(*Record).Ack-fm":   "ack",
		"example.com/pkg.Serve[...]":         "serve",
		"example.com/pkg.HTTPLoop":           "HTTPLoop",
		"example.com/pkg.Start.func1":        "Start.func",
		"example.com/pkg.Start.func1.2":      "Start.func",
		"example.com/pkg.Start.gowrap3":      "Start.func",
		"example.com/pkg.Start.func1-range1": "Start.func",
	} {
		name, _ := shortName(function)
		assert.Equal(t, want, name, function)
	}
}

func TestPackageName(t *testing.T) {
	for function, want := range map[string]string{
		"net/http.(*persistConn).readLoop":       "http",
		"example.com/nats%2ego.(*Conn).flush":    "nats",
		"example.com/bolt/v2.(*Store).run.func1": "bolt",
		"example.com/lru.New[example.com/a/b.T]": "lru",
	} {
		assert.Equal(t, want, packageName(function))
	}
}

func TestCacheKeepsAllItIsGivenAsItGrows(t *testing.T) {
	var c Cache[uintptr]
	for key := uintptr(8); key < 40_000; key += 8 {
		_, ok := c.Get(key)
		assert.False(t, ok)
		c.Put(key, key+1)
	}
	for key := uintptr(8); key < 40_000; key += 8 {
		value, _ := c.Get(key)
		assert.Equal(t, key+1, value)
		assert.Equal(t, key+1, *c.At(key))
		*c.At(key + 1) += key
		assert.Equal(t, key, *c.At(key + 1))
	}
	assert.Equal(t, 2*4999, c.Len())
}

func TestASitesHashIgnoresItsFolder(t *testing.T) {
	here := Intern(trace.Site{File: "/home/shop/cart.go", Line: 7})
	there := Intern(trace.Site{File: "shop@v1.0.0/cart.go", Line: 7})
	assert.Equal(t, here.Hash, there.Hash)
	assert.NotSame(t, here, there)
	assert.Same(t, here, Intern(here.Site))
	assert.NotEqual(t, here.Hash, Intern(trace.Site{File: here.File, Line: 8}).Hash)
}
