package net

import (
	"context"
	"errors"
	"net/netip"
	"sync"
	"syscall"
	"time"
)

// racelabSocket stands in for the file descriptor of a simulated socket.
type racelabSocket = interface {
	Connect(remote Addr) error
	Addrs() (local, remote Addr)
	Read(p []byte) (int, error)
	Write(p []byte) (int, error)
	ReadFrom(p []byte) (n int, from netip.AddrPort, truncated bool, err error)
	WriteTo(p []byte, to netip.AddrPort) (int, error)
	RawRead(f func(fd uintptr) bool) error
	RawWrite(f func(fd uintptr) bool) error
	SetDeadline(t time.Time, read, write bool) error
	SetOption(name string, value int64) error
	Shutdown(write bool) error
	Close() error
}

// RacelabNetwork is the simulated network, if the program links one.
var RacelabNetwork interface {
	Inside() bool
	Locals() *sync.Map
	Host() (name string, addr netip.Addr)
	Open(ctx context.Context, network string, local Addr, ipv6, listen bool) (racelabSocket, error)
	Accept(listener racelabSocket) (racelabSocket, error)
	LookupHost(name string, ipv6 bool) []netip.Addr
	LookupFails(ctx context.Context, name string) (fails, timesOut bool)
	LookupAddr(addr netip.Addr) string
	LookupPort(service string) int
}

func racelabInside() bool { return RacelabNetwork != nil && RacelabNetwork.Inside() }

func racelabFD(s racelabSocket, network string, family, sotype int) *netFD {
	fd := &netFD{racelab: s, net: network, family: family, sotype: sotype}
	fd.pfd.Sysfd-- // the invalid descriptor on every platform, for calls that are not simulated
	fd.laddr, fd.raddr = s.Addrs()
	return fd
}

func racelabOpen(ctx context.Context, network string, family, sotype int, laddr, raddr sockaddr,
	control func(context.Context, string, string, syscall.RawConn) error) (*netFD, error) {
	s, err := RacelabNetwork.Open(ctx, network, laddr, family == syscall.AF_INET6, raddr == nil)
	if err != nil {
		return nil, err
	}
	fd := racelabFD(s, network, family, sotype)
	if control != nil {
		target := raddr
		if target == nil {
			target = laddr
		}
		err = control(ctx, fd.ctrlNetwork(), target.String(), newRawConn(fd))
	}
	if err == nil && raddr != nil {
		err = racelabConnect(ctx, s, raddr)
		fd.isConnected = true
		fd.laddr, fd.raddr = s.Addrs()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return fd, nil
}

func racelabConnect(ctx context.Context, s racelabSocket, raddr Addr) error {
	if ctx.Done() == nil {
		return s.Connect(raddr)
	}
	if err := ctx.Err(); err != nil {
		return mapErr(err)
	}
	stop := context.AfterFunc(ctx, func() { s.Close() })
	err := s.Connect(raddr)
	if !stop() {
		return mapErr(ctx.Err())
	}
	return err
}

func (fd *netFD) racelabAccept() (*netFD, error) {
	s, err := RacelabNetwork.Accept(fd.racelab)
	if err != nil {
		return nil, err
	}
	return racelabFD(s, fd.net, fd.family, fd.sotype), nil
}

func (fd *netFD) racelabWriteBuffers(v *Buffers) (int64, error) {
	var joined []byte
	for _, b := range *v {
		joined = append(joined, b...)
	}
	n, err := fd.racelab.Write(joined)
	v.consume(int64(n))
	return int64(n), err
}

// racelabReadMsg fills in from, a *SockaddrInet4 or a *SockaddrInet6.
func (fd *netFD) racelabReadMsg(p []byte, from syscall.Sockaddr) (n, oobn, flags int, err error) {
	n, sender, truncated, err := fd.racelab.ReadFrom(p)
	if err != nil {
		return 0, 0, 0, err
	}
	switch from := from.(type) {
	case *syscall.SockaddrInet4:
		from.Addr, from.Port = sender.Addr().As4(), int(sender.Port())
	case *syscall.SockaddrInet6:
		from.Addr, from.Port = sender.Addr().As16(), int(sender.Port())
	}
	if truncated {
		flags = racelabTruncated
	}
	return n, 0, flags, nil
}

func (fd *netFD) racelabReadFrom(p []byte, from syscall.Sockaddr) (int, error) {
	n, _, _, err := fd.racelabReadMsg(p, from)
	return n, err
}

func (fd *netFD) racelabWriteTo(p []byte, to syscall.Sockaddr) (int, error) {
	var target netip.AddrPort
	switch to := to.(type) {
	case *syscall.SockaddrInet4:
		if to != nil {
			target = netip.AddrPortFrom(netip.AddrFrom4(to.Addr), uint16(to.Port))
		}
	case *syscall.SockaddrInet6:
		if to != nil {
			target = netip.AddrPortFrom(netip.AddrFrom16(to.Addr), uint16(to.Port))
		}
	}
	return fd.racelab.WriteTo(p, target)
}

func (fd *netFD) racelabWriteMsg(p []byte, to syscall.Sockaddr) (n, oobn int, err error) {
	n, err = fd.racelabWriteTo(p, to)
	return n, 0, err
}

// racelabFD is safe to call on the nil and zero values that rawConn's methods refuse.
func (c *rawConn) racelabFD() *netFD {
	if !c.ok() {
		return new(netFD)
	}
	return c.fd
}

// racelabRaw wraps the error of a call through syscall.RawConn.
func (fd *netFD) racelabRaw(op string, err error) error {
	if err == nil {
		return nil
	}
	return &OpError{Op: op, Net: fd.net, Source: fd.laddr, Addr: fd.raddr, Err: err}
}

type racelabNoDescriptor struct{}

func (racelabNoDescriptor) Error() string { return "a simulated socket has no file descriptor" }
func (racelabNoDescriptor) Unwrap() error { return errors.ErrUnsupported }
