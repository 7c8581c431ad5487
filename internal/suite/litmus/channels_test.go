package litmus

import "sync/atomic"

var channels = []litmus{
	{"each sender keeps its order", "abxy axby axyb xaby xayb xyab", func() string {
		ch := make(chan string, 1)
		return parallel(
			func() string { ch <- "a"; ch <- "b"; return "" },
			func() string { ch <- "x"; ch <- "y"; return "" },
			func() string { return <-ch + <-ch + <-ch + <-ch },
		)
	}},
	{"either receiver may be first", "ab ba", func() string {
		ch := make(chan string)
		receive := func() string { return <-ch }
		return parallel(receive, receive, func() string { ch <- "a"; ch <- "b"; return "" })
	}},
	{"an unbuffered send waits for the receiver", "1", func() string { return sendThenLook(0) }},
	{"a buffered send does not", "0 1", func() string { return sendThenLook(1) }},
	{"either side of a rendezvous may go on first", "12 21", func() string {
		var n atomic.Int32
		ch := make(chan int)
		return parallel(func() string { ch <- 0; return digits(n.Add(1)) }, func() string { <-ch; return digits(n.Add(1)) })
	}},
	{"close races a send", "y panic", func() string {
		ch := make(chan int, 1)
		parallel(func() string { ch <- 1; return "" }, func() string { close(ch); return "" })
		_, ok := <-ch
		return yesNo(ok)
	}},
	{"len races two sends", "00 01 02 11 12 22", func() string {
		ch := make(chan int, 2)
		return parallel(func() string { ch <- 1; ch <- 2; return "" }, func() string { return digits(len(ch), len(ch)) })
	}},
	{"select takes any ready case", "a b c", func() string {
		a, b, c, never := make(chan int, 1), make(chan int), make(chan int, 1), make(chan int)
		a <- 1
		close(b)
		select {
		case <-a:
			return "a"
		case <-b:
			return "b"
		case c <- 1:
			return "c"
		case <-never:
			return "never"
		default:
			return "default"
		}
	}},
	{"polling races a send and a close", "-- -v v- vc", func() string {
		ch := make(chan int, 1)
		poll := func() string {
			select {
			case _, ok := <-ch:
				if ok {
					return "v"
				}
				return "c"
			default:
				return "-"
			}
		}
		return parallel(func() string { ch <- 1; close(ch); return "" }, func() string { return poll() + poll() })
	}},
	{"two polls never meet", "nn", func() string {
		ch := make(chan int)
		return parallel(func() string { return trySend(ch) }, func() string {
			select {
			case <-ch:
				return "y"
			default:
				return "n"
			}
		})
	}},
	{"a poll may miss its receiver", "y deadlock", func() string {
		ch := make(chan int)
		return parallel(func() string { return trySend(ch) }, func() string { <-ch; return "" })
	}},
	{"crossed selects agree", "sr rs", func() string {
		a, b := make(chan int), make(chan int)
		cross := func(out, in chan int) func() string {
			return func() string {
				select {
				case out <- 1:
					return "s"
				case <-in:
					return "r"
				}
			}
		}
		return parallel(cross(a, b), cross(b, a))
	}},
}

func sendThenLook(capacity int) string {
	var arrived atomic.Int32
	ch := make(chan int, capacity)
	return parallel(
		func() string { ch <- 1; return digits(arrived.Load()) },
		func() string { arrived.Store(1); <-ch; return "" },
	)
}

func trySend(ch chan int) string {
	select {
	case ch <- 1:
		return "y"
	default:
		return "n"
	}
}
