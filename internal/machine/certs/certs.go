// Package certs issues test certificates that are the same in every process.
//
// Keys come from constants and Ed25519 signs without randomness, so issuing
// draws nothing from a run, and a cached certificate equals a new one.
package certs

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"math/big"
	"net"
	"sync/atomic"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
)

// The widest validity.
var (
	Earliest = time.Date(1970, 1, 1, 0, 0, 0, 0, time.UTC)
	Latest   = time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)
)

// issued is a cache entry. Strings cannot be changed, so no caller can spoil it.
type issued struct{ id, der, key string }

// cache is indexed by hash, which bounds it: validity may differ in every run.
var cache [256]atomic.Pointer[issued]

// Issue returns a certificate that Authority has signed.
func Issue(notBefore, notAfter time.Time, hosts []string) (tls.Certificate, error) {
	id := fmt.Sprintf("%d %d %q", notBefore.Unix(), notAfter.Unix(), hosts)
	return obtain(id, func(serial *big.Int, key ed25519.PrivateKey) ([]byte, error) {
		leaf := &x509.Certificate{
			SerialNumber: serial,
			Subject:      pkix.Name{CommonName: hosts[0]},
			NotBefore:    notBefore,
			NotAfter:     notAfter,
			KeyUsage:     x509.KeyUsageDigitalSignature,
			ExtKeyUsage:  []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		}
		for _, host := range hosts {
			if ip := net.ParseIP(host); ip != nil {
				leaf.IPAddresses = append(leaf.IPAddresses, ip)
			} else {
				leaf.DNSNames = append(leaf.DNSNames, host)
			}
		}
		authority, err := authority()
		if err != nil {
			return nil, err
		}
		return x509.CreateCertificate(noRandomness{}, leaf, authority.Leaf, key.Public(), authority.PrivateKey)
	})
}

// Authority returns the root certificate.
func Authority() *x509.Certificate {
	cert, err := authority()
	if err != nil {
		panic("simnet: cannot make the test authority: " + err.Error())
	}
	return cert.Leaf
}

func authority() (tls.Certificate, error) {
	return obtain("authority", func(serial *big.Int, key ed25519.PrivateKey) ([]byte, error) {
		root := &x509.Certificate{
			SerialNumber:          serial,
			Subject:               pkix.Name{CommonName: "simnet test authority"},
			NotBefore:             Earliest,
			NotAfter:              Latest,
			KeyUsage:              x509.KeyUsageCertSign,
			IsCA:                  true,
			BasicConstraintsValid: true,
		}
		return x509.CreateCertificate(noRandomness{}, root, root, key.Public(), key)
	})
}

// obtain returns the certificate called id, which sign makes if it is not cached.
func obtain(id string, sign func(*big.Int, ed25519.PrivateKey) ([]byte, error)) (tls.Certificate, error) {
	// A run must take the same steps whether or not an earlier one filled the cache.
	if w := sched.Current(); w != nil {
		w.Enter()
		defer w.Leave()
	}
	seed := sha256.Sum256([]byte(id))
	slot := &cache[seed[0]]
	entry := slot.Load()
	if entry == nil || entry.id != id {
		key := ed25519.NewKeyFromSeed(seed[:])
		der, err := sign(new(big.Int).SetBytes(seed[:16]), key)
		if err != nil {
			return tls.Certificate{}, err
		}
		entry = &issued{id, string(der), string(key)}
		slot.Store(entry)
	}
	der := []byte(entry.der)
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: ed25519.PrivateKey(entry.key), Leaf: leaf}, err
}

type noRandomness struct{}

func (noRandomness) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}
