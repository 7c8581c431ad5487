package determinism

import (
	"crypto/ecdh"
	"crypto/ed25519"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"math"
	"math/big"
	oldrand "math/rand"
	"math/rand/v2"
	"reflect"
	"slices"
	"unique"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var (
	// madeOutside is filled before any world exists.
	madeOutside = numbered(40, func(i int) string { return fmt.Sprint("key", i) })
	// reused keeps the table that earlier runs grew.
	reused      = map[int]int{}
	outsideSeed = maphash.MakeSeed()
)

type compoundKey struct {
	name    string
	pointer *int
}

func numbered[K comparable](n int, key func(i int) K) map[K]int {
	m := make(map[K]int)
	for i := range n {
		m[key(i)] = i
	}
	return m
}

// mapOrder ranges over a map of one group, and over one with a table.
func mapOrder[K comparable](key func(i int) K) func(*observer) {
	return func(o *observer) {
		for _, size := range []int{5, 40} {
			o.see(slices.Collect(maps.Values(numbered(size, key))))
		}
	}
}

var valuePrograms = []program{
	{name: "map of ints", run: mapOrder(func(i int) int { return i })},
	{name: "map of strings", run: mapOrder(func(i int) string { return fmt.Sprint("key", i) })},
	{name: "map of pointers", run: mapOrder(func(i int) *int { return &i })},
	{name: "map of channels", run: mapOrder(func(int) chan int { return make(chan int) })},
	{name: "map of errors", run: mapOrder(func(int) error { return errors.New("key") })},
	{name: "map of structs", run: mapOrder(func(i int) compoundKey { return compoundKey{"key", &i} })},
	{name: "map of NaNs", run: mapOrder(func(int) float64 { return math.NaN() })},
	{name: "map of mixed interfaces", run: mapOrder(func(i int) any { return []any{i, &i, fmt.Sprint(i)}[i%3] })},
	{name: "map of several tables", run: func(o *observer) {
		o.see(slices.Collect(maps.Values(numbered(1000, func(i int) *int { return &i }))))
	}},
	{name: "map made outside", run: func(o *observer) {
		o.see(slices.Collect(maps.Values(madeOutside)))
	}},
	{name: "map reused between runs", run: func(o *observer) {
		defer clear(reused)
		for i := range 1 + rand.IntN(1<<rand.IntN(8)) {
			reused[i] = i
		}
		o.see(slices.Collect(maps.Keys(reused)))
	}},
	{name: "map changed during a range", run: func(o *observer) {
		m := numbered(30, func(i int) *int { return &i })
		for key, i := range m {
			o.see(i)
			if i%2 == 0 && i < 100 {
				delete(m, key)
				m[new(int)] = 100 + i
			}
		}
		o.see(slices.Collect(maps.Values(m)))
	}},
	{name: "map through Clone and reflect", run: func(o *observer) {
		m := maps.Clone(numbered(40, func(i int) *int { return &i }))
		for entry := reflect.ValueOf(m).MapRange(); entry.Next(); {
			o.see(entry.Value().Int())
		}
		for _, key := range reflect.ValueOf(m).MapKeys() {
			o.see(key.Elem().Int())
		}
	}},
	{name: "math/rand", run: func(o *observer) {
		together(2, func(int) { o.see(oldrand.Int63(), oldrand.Perm(5), oldrand.NormFloat64()) })
	}},
	{name: "math/rand/v2", run: func(o *observer) {
		together(2, func(int) { o.see(rand.Uint64(), rand.Perm(5), rand.N(1000), rand.ExpFloat64()) })
	}},
	{name: "crypto/rand", run: func(o *observer) {
		together(2, func(int) {
			bytes := make([]byte, 37)
			_, _ = cryptorand.Read(bytes)
			n, err := cryptorand.Int(cryptorand.Reader, big.NewInt(1e18))
			o.see(bytes, cryptorand.Text(), n, err)
		})
	}},
	{name: "crypto keys", run: func(o *observer) {
		public, _, err := ed25519.GenerateKey(nil)
		require.NoError(o, err)
		private, err := ecdh.X25519().GenerateKey(cryptorand.Reader)
		require.NoError(o, err)
		o.see(public, private.Bytes())
	}},
	{name: "maphash", run: func(o *observer) {
		first, second := maphash.MakeSeed(), maphash.MakeSeed()
		require.NotEqual(o, first, second)
		var unseeded maphash.Hash
		_, _ = unseeded.WriteString("text")
		o.see(maphash.String(first, "text"), maphash.Bytes(second, make([]byte, 300)), unseeded.Sum64(), maphash.String(outsideSeed, "text"))
	}},
	{name: "maphash.Comparable", run: func(o *observer) {
		type key struct {
			id   int
			name string
		}
		seed := maphash.MakeSeed()
		o.see(maphash.Comparable(seed, 7), maphash.Comparable(seed, "text"), maphash.Comparable(seed, key{7, "text"}))
	}},
	{name: "unique", run: func(o *observer) {
		together(3, func(i int) {
			handles := numbered(12, func(j int) unique.Handle[int] { return unique.Make(i + j) })
			o.see(slices.Collect(maps.Values(handles)))
		})
	}},
	{name: "rapid", run: func(o *observer) {
		values := rapid.SliceOfN(rapid.Int(), 2, 5).Draw(o.Rapid(), "values")
		together(len(values), func(i int) { o.see(values[i]) })
	}},
}
