package console_test

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/console"
	"github.com/bridle/bridle/console/demo"
	"github.com/bridle/bridle/internal/auditlog"
	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/play"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/warehouse"
)

const haltRequest = `{"target":"all","text":"halt"}`

// apiFixture is a console in this process, over the demo's warehouse with two robots.
type apiFixture struct {
	t              *testing.T
	client         *http.Client
	url            string
	stateDirectory string
	game           *play.Game
	tokensByRole   map[console.Role]string
}

// startAPI completes config with an address and a token for each role. The audit log starts with auditEntries.
func startAPI(t *testing.T, config console.Config, auditEntries ...fleetapi.AuditEntry) *apiFixture {
	f := &apiFixture{t: t, client: &http.Client{Transport: &http.Transport{}}, stateDirectory: t.TempDir(), tokensByRole: map[console.Role]string{}}
	requireNoError(t, runtime.Must(auditlog.Open(f.stateDirectory, "1of1")).Append(auditEntries...))
	world := runtime.Must(warehouse.New(warehouse.Config{Robots: 2, Seed: 1}))
	f.game = runtime.Must(play.NewGameWithPolicy(play.NewWarehouseWorld(world), warehouse.Policy(), play.NoTickLimit))
	config.Address, config.Tokens = "127.0.0.1:0", cmp.Or(config.Tokens, &console.Tokens{})
	for _, role := range []console.Role{console.Viewer, console.Operator, console.Supervisor} {
		f.tokensByRole[role] = config.Tokens.AddTemporary(console.User{Issuer: string(role), Role: role})
	}
	fleet := console.NewFleet(runtime.Must(demo.NewWarehouse(f.game, world, f.stateDirectory)), fleetapi.DefaultPrefix, slog.New(slog.DiscardHandler))
	server := runtime.Must(console.Listen(config, fleet))
	f.url = server.GetURL()
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error)
	go func() { result <- server.Serve(ctx) }()
	t.Cleanup(func() {
		cancel()
		requireNoError(t, <-result)
	})
	return f
}

type response struct {
	code   int
	header http.Header
	body   string
}

// sendRequest sends body with POST, or makes a GET request if body is empty. headers holds pairs of a name and a value.
func (f *apiFixture) sendRequest(token, path, body string, headers ...string) response {
	f.t.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request := runtime.Must(http.NewRequestWithContext(f.t.Context(), method, f.url+path, strings.NewReader(body)))
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	result, err := f.client.Do(request)
	requireNoError(f.t, err)
	defer func() { _ = result.Body.Close() }()
	return response{result.StatusCode, result.Header, string(runtime.Must(io.ReadAll(result.Body)))}
}

func (f *apiFixture) waitForUpdate(token, substring string) {
	f.t.Helper()
	mqtttest.WaitUntil(f.t, "the fleet has "+substring, func() bool { return strings.Contains(f.sendRequest(token, "api/fleet", "").body, substring) })
}

func (f *apiFixture) countAuditEntries() int {
	return len(runtime.Must(auditlog.ReadNewest(f.stateDirectory, []string{"1of1"}, time.Time{}, 100)))
}

func TestRefusedRequestsChangeNothing(t *testing.T) {
	f := startAPI(t, console.Config{AllowedHosts: []string{"proxy.example"}})
	viewer, operator, supervisor := f.tokensByRole[console.Viewer], f.tokensByRole[console.Operator], f.tokensByRole[console.Supervisor]
	f.waitForUpdate(viewer, "robot 2")
	f.sendRequest(supervisor, "api/orders", `{"target":"all","text":"keep under 1"}`, "Origin", strings.TrimSuffix(f.url, "/"))
	f.waitForUpdate(supervisor, `"status":"accepted"`)
	cookie, _, _ := strings.Cut(f.sendRequest(supervisor, "api/session", "{}").header.Get("Set-Cookie"), ";")
	_, cookieValue, _ := strings.Cut(cookie, "=")
	port := runtime.Must(url.Parse(f.url)).Port()
	const override = `{"target":"all","text":"cancel all","overrides":"supervisor"}`
	for name, c := range map[string]struct {
		token, body  string
		headers      []string
		expectedCode int
	}{
		"no token":              {"", haltRequest, nil, 401},
		"wrong token":           {supervisor + "A", haltRequest, nil, 401},
		"cookie alone":          {"", haltRequest, []string{"Cookie", cookie}, 401},
		"cookie as token":       {cookieValue, haltRequest, nil, 401},
		"viewer's order":        {viewer, haltRequest, nil, 403},
		"operator's override":   {operator, override, nil, 403},
		"foreign origin":        {supervisor, haltRequest, []string{"Origin", "https://foreign.example"}, 403},
		"opaque origin":         {supervisor, haltRequest, []string{"Origin", "null"}, 403},
		"another port":          {supervisor, haltRequest, []string{"Origin", "http://127.0.0.1:1"}, 403},
		"foreign host":          {supervisor, haltRequest, []string{"Host", "foreign.example:" + port, "Origin", "http://foreign.example:" + port}, 403},
		"proxy without HTTPS":   {supervisor, haltRequest, []string{"Host", "proxy.example", "Origin", "http://proxy.example"}, 403},
		"issuer in the body":    {operator, `{"target":"all","text":"cancel all","issuer":"supervisor"}`, nil, 400},
		"issuer in the target":  {operator, `{"target":"all/supervisor","text":"cancel all"}`, nil, 400},
		"unknown robot":         {operator, `{"target":"robot 3","text":"halt"}`, nil, 400},
		"blank text":            {operator, `{"target":"all","text":" "}`, nil, 400},
		"quotation mark in id":  {operator, `{"id":"\"","target":"all","text":"halt"}`, nil, 400},
		"body beyond the limit": {operator, strings.Repeat(" ", console.MaxRequestSize) + haltRequest, nil, 400},
	} {
		if actual := f.sendRequest(c.token, "api/orders", c.body, c.headers...); actual.code != c.expectedCode {
			t.Errorf("%s: status %d (%s), expected %d", name, actual.code, actual.body, c.expectedCode)
		}
	}
	// Orders are applied in sequence, so this one's answer follows any that was wrongly sent.
	f.sendRequest(operator, "api/orders", `{"target":"robot 1","text":"dance"}`, "Host", "proxy.example", "Origin", "https://proxy.example")
	f.waitForUpdate(operator, `"status":"refused"`)
	for _, agent := range f.game.Agents {
		if standing := agent.Standing(); len(standing) != 1 || standing[0].Text != "keep under 1" {
			t.Errorf("the standing orders are %v", standing)
		}
	}
	if count := f.countAuditEntries(); count != 2 {
		t.Errorf("the audit log has %d entries, expected 2", count)
	}
	for _, path := range []string{"api/fleet", "api/facts?robot=robot+1", "api/audit", "replay?target=all&time=2027-01-01T00:00:00Z"} {
		anonymous, foreign := f.sendRequest("", path, ""), f.sendRequest(viewer, path, "", "Origin", "https://foreign.example")
		if anonymous.code != 401 || foreign.code != 403 {
			t.Errorf("%s: status %d with no token, and %d with a foreign origin", path, anonymous.code, foreign.code)
		}
	}
}

func TestTokenFileChangesApplyAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fleet.tokens")
	f := startAPI(t, console.Config{Tokens: &console.Tokens{Path: path}})
	expectCode := func(token, path string, expected int, headers ...string) {
		t.Helper()
		if actual := f.sendRequest(token, path, "", headers...); actual.code != expected {
			t.Errorf("%s: status %d (%s), expected %d", path, actual.code, actual.body, expected)
		}
	}
	user := console.User{Issuer: "夜勤", Role: console.Viewer}
	first := runtime.Must(console.AddToken(path, user))
	expectCode(first, "api/fleet", 200)
	second := runtime.Must(console.AddToken(path, user))
	expectCode(first, "api/fleet", 401)
	if strings.Contains(string(runtime.Must(os.ReadFile(path))), second) {
		t.Error("the file contains the token")
	}
	cookie, _, _ := strings.Cut(f.sendRequest(second, "api/session", "{}").header.Get("Set-Cookie"), ";")
	expectCode("", "replay", 400, "Cookie", cookie)
	requireNoError(t, console.RemoveToken(path, user.Issuer))
	expectCode(second, "api/fleet", 401)
	expectCode("", "replay", 401, "Cookie", cookie)

	requireNoError(t, os.WriteFile(path, runtime.Must(os.ReadFile("testdata/version1.tokens")), 0o600))
	if body := f.sendRequest("GOLDENTOKEN", "api/session", "{}").body; !strings.Contains(body, `"issuer":"night-shift","role":"operator"`) {
		t.Errorf("the golden file's token gives the session %s", body)
	}
	requireNoError(t, os.WriteFile(path, []byte("version = 1\n[[tokens"), 0o600))
	expectCode("GOLDENTOKEN", "api/fleet", 503)
	if _, err := console.AddToken(path, user); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("adding to a damaged file gives the error %v", err)
	}
}

func TestTLSIsRequiredOffLoopback(t *testing.T) {
	for address, isValid := range map[string]bool{"localhost:1": true, "[::1]:1": true, ":1": false, "0.0.0.0:1": false, "[::]:1": false, "localhost.example:1": false} {
		if err := (console.Config{Address: address}).Validate(); (err == nil) != isValid {
			t.Errorf("%s: %v", address, err)
		}
	}
	publicKey, privateKey, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{"console.example"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: runtime.Must(x509.CreateCertificate(rand.Reader, template, template, publicKey, privateKey))})
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: runtime.Must(x509.MarshalPKCS8PrivateKey(privateKey))})
	path := filepath.Join(t.TempDir(), "console.pem")
	requireNoError(t, os.WriteFile(path, append(key, certificate...), 0o600))
	f := startAPI(t, console.Config{CertFile: path, KeyFile: path})
	authorities := x509.NewCertPool()
	authorities.AppendCertsFromPEM(certificate)
	f.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authorities}, ForceAttemptHTTP2: true}
	for host, expected := range map[string]int{"console.example": 200, "foreign.example": 403} {
		actual := f.sendRequest(f.tokensByRole[console.Viewer], "api/session", "{}", "Host", host, "Origin", "https://"+host)
		if actual.code != expected || expected == 200 && !strings.Contains(actual.header.Get("Set-Cookie"), "Secure") {
			t.Errorf("%s: %+v, expected status %d", host, actual, expected)
		}
	}
}

func TestAuditSearchReadsOlderPages(t *testing.T) {
	const entryCount = 2*fleetapi.MaxAuditEntries + 500
	var entries []fleetapi.AuditEntry
	for index := range entryCount {
		// Runs of equal times span the ends of the pages.
		entries = append(entries, fleetapi.AuditEntry{Time: time.Unix(int64(1e9+index/7), 0), Target: "robot 1", Text: rand.Text(), Share: "1of1"})
	}
	entries[0].Issuer, entries[0].Target = "Straße", "team-b"
	f := startAPI(t, console.Config{}, entries...)
	viewer := f.tokensByRole[console.Viewer]
	f.waitForUpdate(viewer, "robot 2")
	for _, c := range []struct {
		query         string
		expectedCount int
		hasMore       bool
	}{{"", 100, true}, {"search=STRASSE+team", 1, false}, {"robot=robot+2", 1, false}, {"limit=2499", 2499, true}, {"limit=9999", entryCount, false}} {
		var page struct {
			Entries []json.RawMessage
			HasMore bool `json:"has_more"`
		}
		requireNoError(t, json.Unmarshal([]byte(f.sendRequest(viewer, "api/audit?"+c.query, "").body), &page))
		if len(page.Entries) != c.expectedCount || page.HasMore != c.hasMore {
			t.Errorf("%q: %d entries and has_more %t, expected %+v", c.query, len(page.Entries), page.HasMore, c)
		}
	}
}

func TestSelectHaltPhrase(t *testing.T) {
	const header = "agent a\naction wait\naction go uses wheels\naction lift uses arm\nfact full: bool\ngoal GO when full { go }\ngoal LIFT { lift }\nfallback wait\n"
	for source, expected := range map[string]string{
		`order "Stop" forbids wheels`:                                     "Stop",
		"order \"no arm\" forbids arm\norder \"止まれ\" forbids wheels, arm": "止まれ",
		`order "freeze" forbids wheels, arm when full`:                    "",
		`order "no arm" forbids arm`:                                      "",
	} {
		var config console.Config
		requireNoError(t, config.ApplyPolicy(runtime.Must(runtime.Load("a.bridle", header+source))))
		if !strings.EqualFold(config.HaltPhrase, expected) {
			t.Errorf("%s: %q, expected %q", source, config.HaltPhrase, expected)
		}
	}
}
