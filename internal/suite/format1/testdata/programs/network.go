package programs

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/racelab/racelab/simnet"
)

// class describes an error without its wording.
func class(err error) string {
	for _, known := range []error{nil, io.EOF, os.ErrDeadlineExceeded, net.ErrClosed, syscall.ECONNRESET, syscall.ECONNREFUSED, syscall.EPIPE} {
		if errors.Is(err, known) {
			return fmt.Sprint(known)
		}
	}
	return "other"
}

func echo(ln net.Listener) {
	for {
		conn, err := ln.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			io.Copy(conn, conn)
		}()
	}
}

func (o *observer) startEcho(host string) {
	o.Node(host, func() { echo(must(net.Listen("tcp", ":7"))) })
	o.Settle()
}

// exchange sends text, and sees the pieces in which it comes back.
func (o *observer) exchange(conn net.Conn, text string) {
	conn.SetDeadline(time.Now().Add(time.Second))
	_, err := io.WriteString(conn, text)
	buffer := make([]byte, 64)
	for left := len(text); left > 0 && err == nil; {
		var n int
		n, err = conn.Read(buffer)
		left -= n
		o.see(string(buffer[:n]))
	}
	o.see(class(err))
}

func tcp(o *observer) {
	simnet.New(o.T, simnet.Splits(0.5), simnet.Loss(0.1), simnet.Buffers(128), simnet.Bandwidth(100_000))
	o.startEcho("server")
	together(2, func(i int) {
		conn := must(net.Dial("tcp", "server:7"))
		o.see(conn.LocalAddr(), conn.RemoteAddr())
		o.exchange(conn, strings.Repeat(fmt.Sprint("client ", i), 20))
		o.see(class(conn.(*net.TCPConn).CloseWrite()))
		_, err := conn.Read(make([]byte, 1))
		o.see(class(err), class(conn.Close()))
		_, err = net.Dial("tcp", "server:8")
		o.see(class(err))
	})
}

func udp(o *observer) {
	network := simnet.New(o.T, simnet.Loss(0.2), simnet.Duplication(0.2), simnet.Latency(time.Millisecond, 20*time.Millisecond))
	server := must(network.Host("server").ListenPacket("udp", ":53"))
	network.Alias("service", "server")
	o.see(must(net.LookupHost("service")))
	together(2, func(i int) {
		conn := must(net.Dial("udp", "service:53"))
		defer conn.Close()
		for j := range 5 {
			fmt.Fprint(conn, i, j)
		}
	})
	server.SetReadDeadline(time.Now().Add(time.Second))
	for buffer := make([]byte, 16); ; {
		n, from, err := server.ReadFrom(buffer)
		if o.see(string(buffer[:n]), from, class(err)); err != nil {
			return
		}
	}
}

func unixSockets(o *observer) {
	path := filepath.Join(o.dir, "s")
	ln := must(net.Listen("unix", path))
	defer ln.Close()
	go echo(ln)
	together(3, func(i int) {
		conn := must(net.Dial("unix", path))
		defer conn.Close()
		o.exchange(conn, fmt.Sprint("client ", i))
	})
	near, far := net.Pipe()
	defer near.Close()
	go io.Copy(far, far)
	o.exchange(near, "in memory")
}

func partitions(o *observer) {
	network := simnet.New(o.T)
	o.startEcho("server")
	conns := []net.Conn{must(net.Dial("tcp", "server:7")), must(net.Dial("tcp", "server:7"))}
	for step, act := range []func(){
		func() { network.Partition("server") },
		network.Heal,
		func() { network.Cut("server", simnet.TestHost) },
		network.Heal,
		func() { network.Clog("server", simnet.TestHost, 300*time.Millisecond) },
		func() { o.see(network.Reset("server", simnet.TestHost)) },
	} {
		act()
		together(2, func(i int) { o.exchange(conns[i], fmt.Sprint("step ", step)) })
	}
}

func chaos(o *observer) {
	network := simnet.New(o.T)
	hosts := []string{"a", "b", "c"}
	for _, host := range hosts {
		o.startEcho(host)
	}
	together(3, func(i int) {
		if i == 2 {
			struck := network.Chaos(6*time.Second, simnet.Every(500*time.Millisecond))
			for _, kind := range []simnet.Fault{simnet.Partitions, simnet.Clogs, simnet.Resets, simnet.Losses, simnet.Crashes, simnet.Pauses, simnet.ClockFaults} {
				o.see(struck[kind])
			}
			return
		}
		for round := range 4 {
			time.Sleep(time.Second)
			conn, err := net.DialTimeout("tcp", hosts[(i+round)%3]+":7", time.Second)
			if o.see(i, class(err)); err == nil {
				o.exchange(conn, "ping")
				conn.Close()
			}
		}
	})
}

func httpCalls(o *observer) {
	o.Node("web", func() {
		http.ListenAndServe(":80", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if o.see(r.URL.Path, r.RemoteAddr); r.URL.Path == "/slow" {
				<-r.Context().Done()
			}
			io.Copy(w, r.Body)
		}))
	})
	o.Settle()
	client := &http.Client{Transport: new(http.Transport), Timeout: time.Second}
	defer client.CloseIdleConnections()
	together(2, func(i int) {
		for _, path := range []string{"/first", "/second", "/slow"} {
			response, err := client.Post("http://web"+path, "text/plain", strings.NewReader(fmt.Sprint("client ", i)))
			if o.see(i, err == nil); err == nil {
				o.see(response.StatusCode, must(io.ReadAll(response.Body)), response.Body.Close())
			}
		}
	})
}
