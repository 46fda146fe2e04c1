package console

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"

	"github.com/klauspost/compress/gzhttp"

	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/viewer/canvas"
)

const (
	// MaxRequestSize is the largest body of a request, in bytes.
	MaxRequestSize    = 16 << 10
	defaultAuditLimit = 100
	pagePolicy        = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

//go:embed web/*.html web/*.css web/*.js web/*.svg
var webFiles embed.FS

// contentTypes does not depend on the system's registry, since a browser refuses a module of another type.
var contentTypes = map[string]string{".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}

// statusError is an error with its HTTP status code.
type statusError struct {
	error
	code int
}

func newStatusError(code int, format string, args ...any) error {
	return statusError{fmt.Errorf(format, args...), code}
}

func writeError(w http.ResponseWriter, err error) {
	code := http.StatusInternalServerError
	if statusErr, ok := errors.AsType[statusError](err); ok {
		code = statusErr.code
	}
	if code == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	http.Error(w, err.Error(), code)
}

func writeJSON(w http.ResponseWriter, code int, value any) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(value) // it fails only if the browser has left
	return nil
}

// newHandler serves the page's static files to anyone, and all data only with a token.
func (s *Server) newHandler() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request, tokenRecord) error{
		"POST /api/session":   s.handleSignIn,
		"DELETE /api/session": s.handleSignOut,
		"GET /api/fleet":      s.handleFleet,
		"GET /api/facts":      s.handleFacts,
		"GET /api/audit":      s.handleAudit,
		"POST /api/orders":    s.handleOrder,
		"GET " + replayPath:   s.handleReplay,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			record, err := s.authenticateRequest(r)
			if err == nil {
				err = handle(w, r, record)
			}
			if err != nil {
				writeError(w, err)
			}
		})
	}
	for name, isBold := range map[string]bool{"regular": false, "semibold": true} {
		mux.HandleFunc("GET /fonts/"+name+".otf", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(canvas.GetFontData(isBold)) })
	}
	fileServer := http.FileServerFS(runtime.Must(fs.Sub(webFiles, "web")))
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		if contentType, ok := contentTypes[path.Ext(r.URL.Path)]; ok {
			w.Header().Set("Content-Type", contentType)
		}
		fileServer.ServeHTTP(w, r)
	})
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", pagePolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		if err := s.checkHostAndOrigin(r); err != nil {
			writeError(w, err)
			return
		}
		mux.ServeHTTP(w, r)
	}))
}

type sessionView struct {
	User
	PolicyName    string   `json:"policy"`
	Phrases       []string `json:"phrases"`
	HaltPhrase    string   `json:"halt_phrase"`
	HasTickPeriod bool     `json:"has_tick_period"`
	Groups        []string `json:"groups"`
	Floor         *Floor   `json:"floor,omitempty"`
}

func (s *Server) handleSignIn(w http.ResponseWriter, r *http.Request, record tokenRecord) error {
	s.setReplayCookie(w, r, s.deriveReplayKey(record))
	settings := s.fleet.getSettings()
	return writeJSON(w, http.StatusOK, sessionView{
		User: record.User, PolicyName: settings.policyName, HaltPhrase: s.config.HaltPhrase, HasTickPeriod: s.config.HasTickPeriod, Floor: s.config.Floor,
		Phrases: append([]string{}, settings.phrases...), Groups: append([]string{}, slices.Sorted(maps.Keys(settings.groups))...),
	})
}

func (s *Server) handleSignOut(w http.ResponseWriter, r *http.Request, _ tokenRecord) error {
	s.setReplayCookie(w, r, "")
	return writeJSON(w, http.StatusOK, struct{}{})
}

func (s *Server) handleFleet(w http.ResponseWriter, r *http.Request, record tokenRecord) error {
	return writeJSON(w, http.StatusOK, s.fleet.waitForUpdate(r.Context(), r.FormValue("after"), record.Issuer))
}

func (s *Server) handleFacts(w http.ResponseWriter, r *http.Request, _ tokenRecord) error {
	reply, err := s.fleet.queryRobot(r.Context(), r.FormValue("robot"))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, map[string]any{"call": reply.Call, "facts": reply.Facts})
}

func (s *Server) handleAudit(w http.ResponseWriter, r *http.Request, _ tokenRecord) error {
	filter := auditFilter{searchText: r.FormValue("search"), robotName: r.FormValue("robot"), limit: defaultAuditLimit}
	if text := r.FormValue("limit"); text != "" {
		filter.limit, _ = strconv.Atoi(text)
	}
	if filter.limit < 1 {
		return newStatusError(http.StatusBadRequest, "limit must be a positive integer")
	}
	return writeJSON(w, http.StatusOK, s.fleet.searchAudit(r.Context(), filter))
}

func (s *Server) handleOrder(w http.ResponseWriter, r *http.Request, record tokenRecord) error {
	var request orderRequest
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, MaxRequestSize))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil {
		return newStatusError(http.StatusBadRequest, `the body must be JSON such as {"target":"all","text":"halt"}: %v`, err)
	}
	view, err := s.fleet.sendOrder(record.User, request)
	if err != nil {
		s.fleet.log.Warn("an order is not sent", "issuer", record.Issuer, "role", record.Role, "error", err)
		return err
	}
	return writeJSON(w, http.StatusAccepted, view)
}
