package patch

// patchServers brings the TCP servers that an adopted TestMain starts into each run.
func patchServers(t *tree) {
	const tcp = "net/tcpsock_posix.go"
	t.add("net/sim_servers.go")
	t.replace(tcp, "sysListener.listenTCPProto", "fd: fd", "fd: fd.racelabListens()")
	t.replace(tcp, "TCPListener.accept", "ln.fd.accept()", "ln.fd.racelabAcceptAnywhere()")
	t.replace(tcp, "TCPListener.close", "ln.fd.Close()", "ln.fd.racelabStopListening()")
	t.replace("net/tcpsock.go", "TCPListener.SetDeadline", "l.fd.SetDeadline", "l.fd.racelabOwn().SetDeadline")
}
