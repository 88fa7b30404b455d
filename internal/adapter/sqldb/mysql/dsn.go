package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"

	"mcplug/internal/adapter/sqldb"
)

const exampleDSN = "mysql://user:password@host:3306/database"

// parseDSN reads a URL or the driver's own form. Without a word on TLS it is
// used if the server offers it, as MySQL's own client does.
func parseDSN(dsn string) (*mysql.Config, error) {
	u, err := sqldb.ParseURL(dsn, exampleDSN, "mysql", "mariadb")
	if err != nil {
		return nil, err
	}
	var config *mysql.Config
	if u != nil {
		if config, err = fromURL(u); err != nil {
			return nil, err
		}
	} else if config, err = mysql.ParseDSN(dsn); err != nil || config.Net != "tcp" && config.Net != "tcp6" && config.Net != "unix" {
		return nil, sqldb.BadDSN(exampleDSN)
	}
	if config.TLS == nil && config.TLSConfig == "" && config.Net != "unix" {
		config.TLSConfig = "preferred"
	}
	return config, nil
}

func fromURL(u *url.URL) (*mysql.Config, error) {
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, sqldb.BadDSN(exampleDSN)
	}
	take := func(keys ...string) (value string) {
		for _, key := range keys {
			value = cmp.Or(value, query.Get(key))
			query.Del(key)
		}
		return value
	}
	mode, caFile, socket := take("ssl-mode", "sslmode", "sslMode"), take("ssl-ca"), take("socket")
	certFile, keyFile := take("ssl-cert"), take("ssl-key")
	password, _ := u.User.Password()
	user, password := cmp.Or(take("user"), u.User.Username()), cmp.Or(take("password"), password)

	// The other parameters are the driver's, or else session variables.
	config, err := mysql.ParseDSN("/?" + query.Encode())
	if err != nil {
		return nil, fmt.Errorf("the dsn's parameters are not usable: %w", err)
	}
	host := cmp.Or(u.Hostname(), "localhost")
	config.User, config.Passwd, config.DBName = user, password, strings.TrimPrefix(u.Path, "/")
	config.Net, config.Addr = "tcp", net.JoinHostPort(host, cmp.Or(u.Port(), "3306"))
	if socket != "" {
		config.Net, config.Addr = "unix", socket
	}
	// Parsing made this for the default host; the connector makes it anew.
	config.TLS = nil
	if mode == "" && caFile == "" && certFile == "" {
		return config, nil
	}
	if mode == "" && caFile == "" && config.TLSConfig != "true" {
		mode = "REQUIRED"
	}

	secure := &tls.Config{ServerName: host}
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if err != nil {
			return nil, fmt.Errorf("ssl-ca: %w", err)
		}
		if secure.RootCAs = x509.NewCertPool(); !secure.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ssl-ca: %s holds no PEM certificate", caFile)
		}
	}
	if certFile != "" {
		cert, err := tls.LoadX509KeyPair(certFile, cmp.Or(keyFile, certFile))
		if err != nil {
			return nil, fmt.Errorf("ssl-cert: %w", err)
		}
		secure.Certificates = []tls.Certificate{cert}
	}
	config.AllowFallbackToPlaintext = false
	switch strings.ToUpper(strings.ReplaceAll(mode, "-", "_")) {
	case "DISABLED", "DISABLE":
		config.TLSConfig = "false"
		return config, nil
	case "PREFERRED", "PREFER":
		secure.InsecureSkipVerify, config.AllowFallbackToPlaintext = true, true
	case "REQUIRED", "REQUIRE":
		secure.InsecureSkipVerify = true
	case "VERIFY_CA":
		secure.InsecureSkipVerify, secure.VerifyConnection = true, verifyChain(secure.RootCAs)
	case "VERIFY_IDENTITY", "VERIFY_FULL", "":
	default:
		return nil, errors.New("ssl-mode is one of DISABLED, PREFERRED, REQUIRED, VERIFY_CA and VERIFY_IDENTITY")
	}
	config.TLS = secure
	return config, nil
}

// verifyChain checks who signed the server's certificate, and not whom it names.
func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, cert := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(cert)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
}
