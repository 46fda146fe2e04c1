package mqtt

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/bridle/bridle/internal/bom"
)

// BrokerConfig is the [broker] table of a mapping file.
type BrokerConfig struct {
	URL                    string   `toml:"url"`
	Username               string   `toml:"username"`
	PasswordFile           string   `toml:"password_file"`
	CAFile                 string   `toml:"ca_file"`
	CertFile               string   `toml:"cert_file"`
	KeyFile                string   `toml:"key_file"`
	AllowPlaintextPassword bool     `toml:"allow_plaintext_password"`
	MaxDelay               Duration `toml:"max_delay"`
}

const (
	usernameVariable = "BRIDLE_MQTT_USERNAME"
	passwordVariable = "BRIDLE_MQTT_PASSWORD"
	passwordHint     = "set " + passwordVariable + ", or name a file that holds it as broker.password_file"
)

// endpoint is a validated BrokerConfig, with the contents of its files.
type endpoint struct {
	address            string
	tlsConfig          *tls.Config // nil for plain TCP
	username, password string
	maxDelay           time.Duration
}

func (b BrokerConfig) resolveEndpoint() (*endpoint, error) {
	rawURL := cmp.Or(b.URL, "mqtt://127.0.0.1")
	if strings.Contains(rawURL, "@") {
		return nil, errors.New("broker.url must not hold credentials: set broker.username, and " + passwordHint)
	}
	if !strings.Contains(rawURL, "://") {
		rawURL = "mqtt://" + rawURL
	}
	brokerURL, err := url.Parse(rawURL)
	if err != nil || brokerURL.Hostname() == "" || !isPort(cmp.Or(brokerURL.Port(), "0")) {
		return nil, errors.New("broker.url must look like mqtt://HOST:1883 or mqtts://HOST:8883")
	}
	host := brokerURL.Hostname()
	e := &endpoint{username: cmp.Or(os.Getenv(usernameVariable), b.Username), maxDelay: b.MaxDelay.OrDefault(time.Second)}
	switch brokerURL.Scheme {
	case "mqtt", "tcp":
		e.address = net.JoinHostPort(host, cmp.Or(brokerURL.Port(), "1883"))
		if b.CAFile+b.CertFile+b.KeyFile != "" {
			err = errors.New("broker.url must start with mqtts:// for its certificates to be used")
		}
	case "mqtts", "ssl", "tls":
		e.address = net.JoinHostPort(host, cmp.Or(brokerURL.Port(), "8883"))
		e.tlsConfig, err = b.loadTLSConfig(host)
	default:
		err = fmt.Errorf("broker.url must start with mqtt:// or mqtts://, not %s://", brokerURL.Scheme)
	}
	if err != nil {
		return nil, err
	}
	e.password, err = b.readPassword()
	switch {
	case err != nil || e.password == "":
	case e.username == "":
		err = errors.New("there is a password and no user name: set broker.username or " + usernameVariable)
	case e.tlsConfig == nil && !isLoopback(host) && !b.AllowPlaintextPassword:
		err = errors.New("the password would be sent unencrypted: use mqtts://, or set broker.allow_plaintext_password")
	}
	return e, err
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func (b BrokerConfig) readPassword() (string, error) {
	if password := os.Getenv(passwordVariable); password != "" || b.PasswordFile == "" {
		return password, nil
	}
	text, err := os.ReadFile(b.PasswordFile)
	if err != nil {
		return "", fmt.Errorf("broker.password_file: %w", err)
	}
	return strings.TrimRight(bom.DecodeString(string(text)), "\r\n"), nil
}

func (b BrokerConfig) loadTLSConfig(host string) (*tls.Config, error) {
	config := &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}
	if b.CAFile != "" {
		pem, err := os.ReadFile(b.CAFile)
		if err != nil {
			return nil, fmt.Errorf("broker.ca_file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("broker.ca_file: %s holds no PEM certificate", b.CAFile)
		}
	}
	if b.CertFile+b.KeyFile != "" {
		keyPair, err := tls.LoadX509KeyPair(b.CertFile, b.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("broker.cert_file and broker.key_file: %w", err)
		}
		config.Certificates = []tls.Certificate{keyPair}
	}
	return config, nil
}
