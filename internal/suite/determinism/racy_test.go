//go:build !race

package determinism

// These programs race on purpose, so the race detector must not see them.
func init() {
	programs = append(programs,
		program{name: "plain memory", run: func(o *observer) {
			counter := 0
			together(3, func(i int) {
				for range 5 {
					counter++
				}
				o.see(i, counter)
			})
		}},
		program{name: "spin on a plain bool", run: func(o *observer) {
			flag := new(bool)
			go func() { *flag = true }()
			for !load(flag) {
			}
			together(3, func(i int) { o.see(i) })
		}},
	)
}

//go:noinline
func load(flag *bool) bool { return *flag }
