package simnet

import (
	"crypto/tls"
	"crypto/x509"
	"time"

	"github.com/racelab/racelab/internal/machine/certs"
)

// Certificate returns a certificate for the hosts, which are names or IP
// addresses. It is valid at any virtual or real time, for servers and clients.
//
// The TLS helpers also work outside a simulation. They are for tests only: their
// keys are derived from constants, so anybody can forge them.
func Certificate(hosts ...string) tls.Certificate {
	return CertificateBetween(certs.Earliest, certs.Latest, hosts...)
}

// CertificateBetween is Certificate with a chosen validity, so that it can
// expire during a run. Certificates count in whole seconds: both times round down.
func CertificateBetween(notBefore, notAfter time.Time, hosts ...string) tls.Certificate {
	if len(hosts) == 0 {
		refuse("Certificate: name at least one host")
	}
	if notAfter.Before(notBefore) {
		refuse("CertificateBetween: notAfter (%v) is before notBefore (%v)", notAfter, notBefore)
	}
	cert, err := certs.Issue(notBefore, notAfter, hosts)
	if err != nil {
		refuse("Certificate(%q): %v", hosts, err)
	}
	return cert
}

// Roots returns a new pool with the authority that signs this package's certificates.
func Roots() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(certs.Authority())
	return pool
}

// ServerTLS returns a new configuration for a server on the hosts. For mutual
// TLS, set its ClientAuth: it already trusts Roots.
func ServerTLS(hosts ...string) *tls.Config {
	return &tls.Config{
		Certificates:     []tls.Certificate{Certificate(hosts...)},
		ClientCAs:        Roots(),
		CurvePreferences: cheapCurves(),
	}
}

// ClientTLS returns a new configuration for a client that trusts Roots.
func ClientTLS() *tls.Config {
	return &tls.Config{RootCAs: Roots(), CurvePreferences: cheapCurves()}
}

// cheapCurves leaves out the post-quantum key exchange, to keep handshakes cheap.
func cheapCurves() []tls.CurveID { return []tls.CurveID{tls.X25519} }
