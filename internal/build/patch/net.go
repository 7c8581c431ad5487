package patch

import "fmt"

// patchSockets puts a simulated socket behind each netFD that a world opens, so
// that users still hold a real *net.TCPConn. Package netsim is the other side.
func patchSockets(t *tree) {
	t.link("net")
	t.add("net/sim.go", "net/sim_unix.go", "net/sim_windows.go", "net/sim_hpack.go")
	t.replace("net/fd_posix.go", "netFD", "pfd poll.FD", "$0; racelab racelabSocket")
	t.instead("net/sock_posix.go", "socket", "racelabOpen(ctx, net, family, sotype, laddr, raddr, ctrlCtxFn)")

	// These would probe the machine with real sockets.
	for _, name := range []string{"supportsIPv4", "supportsIPv6", "supportsIPv4map"} {
		t.instead("net/ipsock.go", name, "true")
	}
	t.instead("net/mptcpsock_linux.go", "supportsMultipathTCP", "false")

	t.enter("net/unixsock_posix.go", "UnixListener.SetUnlinkOnClose",
		`if l.fd != nil && l.fd.racelab != nil { l.fd.racelab.SetOption("unlink", int64(boolint(unlink))) }`)

	for _, e := range socketEdits() {
		for _, path := range e.files {
			t.enter("net/"+path, e.function, fmt.Sprintf("if fd := %s; fd.racelab != nil { return %s }", e.fd, e.result))
		}
	}
}

// socketEdit makes a function return result if the netFD that it works on is simulated.
type socketEdit struct {
	files                []string
	function, fd, result string
}

func socketEdits() []socketEdit {
	var (
		posix      = []string{"fd_posix.go"}
		perSystem  = []string{"fd_unix.go", "fd_windows.go"}
		options    = []string{"sockopt_posix.go"}
		keepAlives = []string{"tcpsockopt_unix.go", "tcpsockopt_darwin.go", "tcpsockopt_windows.go"}
		raw        = []string{"rawconn.go"}
		tcp        = []string{"tcpsock_posix.go"}
	)
	option := func(name, value string) string {
		return fmt.Sprintf("fd.racelab.SetOption(%q, int64(%s))", name, value)
	}
	return []socketEdit{
		{posix, "netFD.Close", "fd", "fd.racelab.Close()"},
		{posix, "netFD.shutdown", "fd", "fd.racelab.Shutdown(how == syscall.SHUT_WR)"},
		{posix, "netFD.Read", "fd", "fd.racelab.Read(p)"},
		{posix, "netFD.Write", "fd", "fd.racelab.Write(p)"},
		{posix, "netFD.readFrom", "fd", "0, nil, racelabNoDescriptor{}"},
		{posix, "netFD.readMsg", "fd", "0, 0, 0, nil, racelabNoDescriptor{}"},
		{posix, "netFD.readFromInet4", "fd", "fd.racelabReadFrom(p, from)"},
		{posix, "netFD.readFromInet6", "fd", "fd.racelabReadFrom(p, from)"},
		{posix, "netFD.readMsgInet4", "fd", "fd.racelabReadMsg(p, sa)"},
		{posix, "netFD.readMsgInet6", "fd", "fd.racelabReadMsg(p, sa)"},
		{posix, "netFD.writeToInet4", "fd", "fd.racelabWriteTo(p, sa)"},
		{posix, "netFD.writeToInet6", "fd", "fd.racelabWriteTo(p, sa)"},
		{posix, "netFD.writeMsg", "fd", "fd.racelabWriteMsg(p, sa)"},
		{posix, "netFD.writeMsgInet4", "fd", "fd.racelabWriteMsg(p, sa)"},
		{posix, "netFD.writeMsgInet6", "fd", "fd.racelabWriteMsg(p, sa)"},
		{posix, "netFD.SetDeadline", "fd", "fd.racelab.SetDeadline(t, true, true)"},
		{posix, "netFD.SetReadDeadline", "fd", "fd.racelab.SetDeadline(t, true, false)"},
		{posix, "netFD.SetWriteDeadline", "fd", "fd.racelab.SetDeadline(t, false, true)"},
		{perSystem, "netFD.accept", "fd", "fd.racelabAccept()"},
		{perSystem, "netFD.dup", "fd", "nil, racelabNoDescriptor{}"},
		{[]string{"writev_unix.go"}, "netFD.writeBuffers", "fd", "fd.racelabWriteBuffers(v)"},
		{[]string{"fd_windows.go"}, "netFD.writeBuffers", "fd", "fd.racelabWriteBuffers(buf)"},
		{options, "setReadBuffer", "fd", option("read buffer", "bytes")},
		{options, "setWriteBuffer", "fd", option("write buffer", "bytes")},
		{options, "setLinger", "fd", option("linger", "sec")},
		{options, "setKeepAlive", "fd", option("keep-alive", "boolint(keepalive)")},
		{keepAlives, "setKeepAliveIdle", "fd", option("keep-alive idle", "d")},
		{keepAlives, "setKeepAliveInterval", "fd", option("keep-alive interval", "d")},
		{keepAlives, "setKeepAliveCount", "fd", option("keep-alive count", "n")},
		{[]string{"tcpsockopt_posix.go"}, "setNoDelay", "fd", option("no delay", "boolint(noDelay)")},
		{raw, "rawConn.Control", "c.racelabFD()", `fd.racelabRaw("raw-control", ` + option("raw", "0") + ")"},
		{raw, "rawConn.Read", "c.racelabFD()", `fd.racelabRaw("raw-read", fd.racelab.RawRead(f))`},
		{raw, "rawConn.Write", "c.racelabFD()", `fd.racelabRaw("raw-write", fd.racelab.RawWrite(f))`},
		{tcp, "TCPConn.readFrom", "c.fd", "genericReadFrom(c, r)"},
		{tcp, "TCPConn.writeTo", "c.fd", "genericWriteTo(c, w)"},
		{[]string{"unixsock_posix.go"}, "UnixListener.close", "ln.fd", "fd.Close()"}, // the socket removes its own file
	}
}

// instead makes a function of package net or net/http return result inside a world.
func (t *tree) instead(path, name, result string) {
	t.enter(path, name, "if racelabInside() { return "+result+" }")
}

// patchNames keeps a world away from the machine's resolver, interfaces and name.
func patchNames(t *tree) {
	const lookup = "net/lookup.go"
	t.add("net/sim_names.go")
	answer := func(name, resolver, result string) {
		t.enter(lookup, name, "if racelabInside() && !"+resolver+".racelabDials() { return "+result+" }")
	}
	answer("Resolver.lookupIPAddr", "r", "racelabLookupIP(ctx, network, host)")
	answer("Resolver.LookupHost", "r", "racelabLookupHost(ctx, host)")
	answer("Resolver.LookupCNAME", "r", "racelabLookupCNAME(ctx, host)")
	answer("Resolver.LookupAddr", "r", "racelabLookupAddr(addr)")
	answer("Resolver.LookupSRV", "r", `"", nil, racelabNotFound(name)`)
	for _, name := range []string{"Resolver.LookupMX", "Resolver.LookupNS", "Resolver.LookupTXT"} {
		answer(name, "r", "nil, racelabNotFound(name)")
	}
	answer("LookupTXT", "DefaultResolver", "nil, racelabNotFound(name)")

	// A resolver with its own Dial goes on into Go's DNS client, which must read none of the machine's settings.
	t.instead(lookup, "Resolver.getLookupGroup", "r.racelabGroup()")
	t.instead("net/conf.go", "systemConf", "&conf{netGo: true}")
	t.instead("net/conf.go", "conf.lookupOrder", "hostLookupFilesDNS, racelabDNSConfig()")
	t.instead("net/dnsclient_unix.go", "getSystemDNSConfig", "racelabDNSConfig()")
	t.instead("net/hosts.go", "lookupStaticHost", "racelabStaticHost(host)")
	t.instead("net/hosts.go", "lookupStaticAddr", "racelabStaticAddr(addr)")

	for _, path := range []string{"net/lookup_unix.go", "net/lookup_windows.go"} {
		t.instead(path, "Resolver.lookupPort", "racelabLookupPort(network, service)")
	}

	const interfaces = "net/interface.go"
	t.replaceAll(interfaces, "", "interfaceTable", "racelabInterfaces")
	t.replaceAll(interfaces, "", "interfaceAddrTable", "racelabInterfaceAddrs")
	t.instead(interfaces, "Interface.MulticastAddrs", "nil, nil")
	t.enter(interfaces, "ipv6ZoneCache.update", "if racelabInside() { return false }")

	t.appendTo("os/sys.go", "// RacelabHostname returns the caller's simulated host, or \"\".\nvar RacelabHostname func() string")
	t.enter("os/sys.go", "Hostname", `if RacelabHostname != nil { if name = RacelabHostname(); name != "" { return name, nil } }`)
}

// patchHTTP gives each simulated process its own connection pools; see _payload/net/http/sim.go.
func patchHTTP(t *tree) {
	const transport = "net/http/transport.go"
	t.add("net/http/sim.go")
	t.replace(transport, "Transport", "idleMu sync.Mutex", "$0; racelab racelabPools")
	for _, method := range []string{"roundTrip", "CloseIdleConnections", "CancelRequest"} {
		t.enter(transport, "Transport."+method, "t = t.racelabOwn()")
	}
	t.instead(transport, "ProxyFromEnvironment", "nil, nil")
}
