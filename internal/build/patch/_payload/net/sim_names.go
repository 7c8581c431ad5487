package net

import (
	"context"
	"internal/nettrace"
	"internal/singleflight"
	"net/netip"
	"time"
)

func racelabLookupIP(ctx context.Context, network, host string) (addrs []IPAddr, err error) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return []IPAddr{{IP: IP(ip.AsSlice()).To16(), Zone: ip.Zone()}}, nil
	}
	trace, _ := ctx.Value(nettrace.TraceKey{}).(*nettrace.Trace)
	if trace != nil && trace.DNSStart != nil {
		trace.DNSStart(host)
	}
	fails, timesOut := RacelabNetwork.LookupFails(ctx, host)
	if !fails {
		for _, ip := range RacelabNetwork.LookupHost(host, ipVersion(network) == '6') {
			addrs = append(addrs, IPAddr{IP: ip.AsSlice()})
		}
	}
	if cause := ctx.Err(); cause != nil {
		addrs, err = nil, newDNSError(mapErr(cause), host, "")
	} else if timesOut {
		err = &DNSError{Err: errTimeout.Error(), Name: host, IsTimeout: true, IsTemporary: true}
	} else if fails {
		err = &DNSError{Err: errServerMisbehaving.Error(), Name: host, IsTemporary: true}
	} else if addrs == nil {
		err = racelabNotFound(host)
	}
	if trace != nil && trace.DNSDone != nil {
		trace.DNSDone(ipAddrsEface(addrs), false, err)
	}
	return addrs, err
}

func racelabNotFound(name string) error { return newDNSError(errNoSuchHost, name, "") }

func racelabLookupHost(ctx context.Context, host string) (texts []string, err error) {
	addrs, err := racelabLookupIP(ctx, "ip", host)
	for _, addr := range addrs {
		texts = append(texts, addr.String())
	}
	return texts, err
}

func racelabLookupCNAME(ctx context.Context, host string) (string, error) {
	if _, err := racelabLookupIP(ctx, "ip", host); err != nil {
		return "", err
	}
	if host[len(host)-1] != '.' {
		host += "."
	}
	return host, nil
}

func racelabLookupAddr(addr string) ([]string, error) {
	ip, err := netip.ParseAddr(addr)
	if err != nil {
		return nil, &DNSError{Err: "unrecognized address", Name: addr}
	}
	if name := RacelabNetwork.LookupAddr(ip); name != "" {
		return []string{name}, nil
	}
	return nil, racelabNotFound(addr)
}

func racelabLookupPort(network, service string) (int, error) {
	if port := RacelabNetwork.LookupPort(service); port != 0 {
		return port, nil
	}
	return 0, newDNSError(errUnknownPort, network+"/"+service, "")
}

// racelabInterfaces lists the host's two interfaces, or only the one with a non-zero index.
func racelabInterfaces(index int) ([]Interface, error) {
	if !racelabInside() {
		return interfaceTable(index)
	}
	_, addr := RacelabNetwork.Host()
	all := []Interface{
		{Index: 1, MTU: 65536, Name: "lo", Flags: FlagUp | FlagRunning | FlagLoopback},
		{Index: 2, MTU: 1500, Name: "eth0", Flags: FlagUp | FlagRunning, HardwareAddr: append([]byte{2, 0}, addr.AsSlice()...)},
	}
	if index >= 1 && index <= len(all) {
		return all[index-1 : index], nil
	}
	return all, nil
}

func racelabInterfaceAddrs(ifi *Interface) (addrs []Addr, err error) {
	if !racelabInside() {
		return interfaceAddrTable(ifi)
	}
	if ifi == nil || ifi.Index == 1 {
		addrs = []Addr{&IPNet{IP: IPv4(127, 0, 0, 1), Mask: CIDRMask(8, 32)}, &IPNet{IP: ParseIP("::1"), Mask: CIDRMask(128, 128)}}
	}
	if _, addr := RacelabNetwork.Host(); ifi == nil || ifi.Index == 2 {
		addrs = append(addrs, &IPNet{IP: IP(addr.AsSlice()).To16(), Mask: CIDRMask(8, 32)})
	}
	return addrs, nil
}

// racelabDials reports whether r asks a server of its own.
func (r *Resolver) racelabDials() bool { return r != nil && r.Dial != nil }

// racelabGroup keeps a look-up from joining one of another node, or one that an earlier run left unfinished.
func (r *Resolver) racelabGroup() *singleflight.Group {
	group, _ := RacelabNetwork.Locals().LoadOrStore(r, new(singleflight.Group))
	return group.(*singleflight.Group)
}

// racelabDNSConfig stands in for resolv.conf.
func racelabDNSConfig() *dnsConfig {
	return &dnsConfig{servers: []string{"127.0.0.1:53"}, ndots: 1, timeout: 5 * time.Second, attempts: 2}
}

// racelabStaticHost and racelabStaticAddr stand in for /etc/hosts, which lists the run's hosts.
func racelabStaticHost(host string) (addrs []string, canonical string) {
	for _, ip := range RacelabNetwork.LookupHost(host, false) {
		addrs = append(addrs, ip.String())
	}
	if addrs == nil {
		return nil, ""
	}
	return addrs, absDomainName(host)
}

func racelabStaticAddr(addr string) []string {
	names, _ := racelabLookupAddr(addr)
	return names
}
