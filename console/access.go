package console

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// replayPath is the only path that accepts a cookie, so that a plain link can open it. Every other request has a bearer token,
// which a browser never adds by itself.
const replayPath = "/replay"

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// checkHostAndOrigin refuses a request for a foreign host name, as after DNS rebinding, and one from another origin's page.
func (s *Server) checkHostAndOrigin(r *http.Request) error {
	host := (&url.URL{Host: r.Host}).Hostname()
	isProxied := slices.ContainsFunc(s.config.AllowedHosts, func(allowed string) bool { return strings.EqualFold(allowed, host) })
	isCertified := s.certificate != nil && s.certificate.VerifyHostname(host) == nil
	if !isLoopback(host) && !isProxied && !isCertified {
		return newStatusError(http.StatusForbidden, "the Host %.100q is not loopback, in the certificate, or given with --allow-host", r.Host)
	}
	expectedOrigin := "http://" + r.Host
	if r.TLS != nil || isProxied {
		expectedOrigin = "https://" + r.Host
	}
	for _, origin := range r.Header.Values("Origin") {
		if !strings.EqualFold(origin, expectedOrigin) {
			return newStatusError(http.StatusForbidden, "the Origin %.100q is not the console's own, %s", origin, expectedOrigin)
		}
	}
	return nil
}

// authenticateRequest returns the record of the request's bearer token or, on replayPath, of its cookie.
func (s *Server) authenticateRequest(r *http.Request) (tokenRecord, error) {
	records, err := s.config.Tokens.listRecords()
	if err != nil {
		s.fleet.log.Error("no token is accepted", "error", err)
		return tokenRecord{}, newStatusError(http.StatusServiceUnavailable, "the token file cannot be read: see the console's log")
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	digest := hashToken(token)
	cookie, cookieErr := r.Cookie(s.getCookieName())
	for _, record := range records {
		hasToken := strings.EqualFold(scheme, "Bearer") && token != "" && hmac.Equal([]byte(digest), []byte(record.Digest))
		hasCookie := r.URL.Path == replayPath && cookieErr == nil && hmac.Equal([]byte(cookie.Value), []byte(s.deriveReplayKey(record)))
		if hasToken || hasCookie {
			return record, nil
		}
	}
	return tokenRecord{}, newStatusError(http.StatusUnauthorized, "The token is missing, wrong or revoked. Sign in to the console with a valid one.")
}

// getCookieName includes the port, because a browser shares a host's cookies between its ports.
func (s *Server) getCookieName() string { return "bridle-replay-" + s.port }

// deriveReplayKey returns a value that grants only replays, until record is revoked or the process exits.
func (s *Server) deriveReplayKey(record tokenRecord) string {
	mac := hmac.New(sha256.New, []byte(s.cookieSecret))
	mac.Write([]byte(record.Digest))
	return hex.EncodeToString(mac.Sum(nil))
}

// setReplayCookie stores value in the browser, or deletes the cookie if value is empty.
func (s *Server) setReplayCookie(w http.ResponseWriter, r *http.Request, value string) {
	cookie := &http.Cookie{Name: s.getCookieName(), Value: value, Path: replayPath, HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteLaxMode}
	if value == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(w, cookie)
}
