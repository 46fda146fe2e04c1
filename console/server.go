package console

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// DefaultAddress is where the console listens unless it is told otherwise.
const DefaultAddress = "127.0.0.1:8470"

// Config holds the settings of a Server.
type Config struct {
	// Address is the host and port to listen on. Off loopback it needs CertFile and KeyFile, which are PEM files.
	Address           string
	CertFile, KeyFile string
	// AllowedHosts lists the host names under which a reverse proxy serves the console over HTTPS.
	AllowedHosts []string
	Tokens       *Tokens
	// HaltPhrase is the order that the button "Halt all" sends. If it is empty, the button is disabled.
	HaltPhrase string
	// HasTickPeriod is set if the policy declares a tick. Otherwise it accepts durations only in ticks.
	HasTickPeriod bool
	// RecordingPaths lists the recordings, and the directories of recordings, in which replays are looked up.
	RecordingPaths []string
	// Floor is the background of the map, or nil.
	Floor *Floor
}

// Validate checks the address, and that it has TLS unless it is loopback.
func (c Config) Validate() error {
	host, _, err := net.SplitHostPort(c.Address)
	switch {
	case err != nil:
		return fmt.Errorf("--listen is a host and a port, such as %s: %w", DefaultAddress, err)
	case (c.CertFile == "") != (c.KeyFile == ""):
		return errors.New("--tls-cert and --tls-key need each other")
	case c.CertFile == "" && !isLoopback(host):
		return fmt.Errorf("--listen: %s is not loopback, so the console requires TLS: give --tls-cert and --tls-key", c.Address)
	}
	return nil
}

// Floor is a plan whose y axis points down. Each rectangle is x, y, width and height.
type Floor struct {
	Width  int      `json:"width"`
	Height int      `json:"height"`
	Walls  [][4]int `json:"walls"`
	Zones  []Zone   `json:"zones"`
}

// Zone is a named rectangle of a Floor.
type Zone struct {
	Name string `json:"name"`
	Area [4]int `json:"area"`
}

// Server is the console's HTTP server.
type Server struct {
	config       Config
	fleet        *Fleet
	listener     net.Listener
	port         string
	certificate  *x509.Certificate // nil without TLS
	cookieSecret string
	// replaySemaphore admits one replay at a time, which leaves processor time for orders.
	replaySemaphore chan struct{}
}

// Listen validates config and opens the server's socket. Call Serve or Close on the result.
func Listen(config Config, fleet *Fleet) (*Server, error) {
	s := &Server{config: config, fleet: fleet, cookieSecret: rand.Text(), replaySemaphore: make(chan struct{}, 1)}
	err := config.Validate()
	if err != nil {
		return nil, err
	}
	var tlsConfig *tls.Config
	if config.CertFile != "" {
		keyPair, err := tls.LoadX509KeyPair(config.CertFile, config.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		s.certificate = keyPair.Leaf
		tlsConfig = &tls.Config{Certificates: []tls.Certificate{keyPair}, MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}}
	}
	s.listener, err = net.Listen("tcp", config.Address)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another address with --listen", err)
	}
	_, s.port, _ = net.SplitHostPort(s.listener.Addr().String())
	if tlsConfig != nil {
		s.listener = tls.NewListener(s.listener, tlsConfig)
	}
	return s, nil
}

// GetURL returns the address of the page. With TLS it has a host that the certificate is valid for, if there is one.
func (s *Server) GetURL() string {
	host, _, _ := net.SplitHostPort(s.config.Address)
	if s.certificate == nil {
		return "http://" + net.JoinHostPort(host, s.port) + "/"
	}
	candidates := append([]string{host}, s.certificate.DNSNames...)
	for _, address := range s.certificate.IPAddresses {
		candidates = append(candidates, address.String())
	}
	for _, candidate := range candidates {
		if !strings.Contains(candidate, "*") && s.certificate.VerifyHostname(candidate) == nil {
			host = candidate
			break
		}
	}
	return "https://" + net.JoinHostPort(host, s.port) + "/"
}

// GetSignInURL returns the address that opens the page with token. A browser does not send the fragment to any server.
func (s *Server) GetSignInURL(token string) string { return s.GetURL() + "#token=" + token }

// Close releases the socket of a server that is not serving.
func (s *Server) Close() error { return s.listener.Close() }

// Serve follows the fleet and answers requests, until ctx is done or the fleet's transport ends.
func (s *Server) Serve(ctx context.Context) error {
	httpServer := &http.Server{
		Handler: s.newHandler(), ReadTimeout: 10 * time.Second, WriteTimeout: 2 * time.Minute, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.fleet.log.Handler(), slog.LevelDebug),
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		err := s.fleet.Run(ctx)
		return errors.Join(err, httpServer.Close())
	})
	group.Go(func() error {
		if err := httpServer.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	return group.Wait()
}
