package datadir

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"time"
)

const (
	certificateLife = 365 * 24 * time.Hour
	renewBefore     = 30 * 24 * time.Hour
)

// CertificateFile is what a client of the gateway's TLS port must trust.
func (d Dir) CertificateFile() string { return d.File("cert.pem") }

// Certificate loads the gateway's certificate. It makes a self-signed one for localhost if there
// is none, or if the one it made is about to expire.
func (d Dir) Certificate() (tls.Certificate, error) {
	certPath, keyPath := d.CertificateFile(), d.File("key.pem")
	var pair tls.Certificate
	err := d.locked(func() (err error) {
		pair, err = tls.LoadX509KeyPair(certPath, keyPath)
		if !errors.Is(err, fs.ErrNotExist) && (err != nil || !ownAndExpiring(pair.Leaf)) {
			return err
		}
		if err := selfSign(certPath, keyPath); err != nil {
			return err
		}
		pair, err = tls.LoadX509KeyPair(certPath, keyPath)
		return err
	})
	if err != nil {
		return pair, fmt.Errorf("certificate %s: %w", certPath, err)
	}
	return pair, nil
}

// Trust is the configuration of a client that trusts the gateway's certificate and no other. It asks
// for the certificate's own name, since in a container the gateway is reached by another.
func (d Dir) Trust() (*tls.Config, error) {
	pair, err := d.Certificate()
	if err != nil {
		return nil, err
	}
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(pair.Leaf)
	if names := pair.Leaf.DNSNames; len(names) > 0 {
		config.ServerName = names[0]
	}
	return config, nil
}

const commonName = "retrylab gateway"

func ownAndExpiring(leaf *x509.Certificate) bool {
	return leaf.Subject.CommonName == commonName && time.Until(leaf.NotAfter) < renewBefore
}

func selfSign(certPath, keyPath string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: commonName},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(certificateLife),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
		DNSNames:              []string{"localhost"},
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	if err := WriteFile(keyPath, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600); err != nil {
		return err
	}
	return WriteFile(certPath, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o644)
}
