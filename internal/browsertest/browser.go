// Package browsertest drives headless Chromium and Firefox from Go tests, through puppeteer-core in a Node.js process.
// The browsers reach only loopback. A test skips if a browser, Node.js or puppeteer-core is not installed.
package browsertest

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/need"
)

// The names of the browsers, for Launch.
const (
	Chromium = "chromium"
	Firefox  = "firefox"
)

//go:embed driver.js
var driverSource string

// Browser is a running browser. Its methods, and those of its pages, are not safe for concurrent use.
type Browser struct {
	Name      string
	requests  *json.Encoder
	responses *json.Decoder
}

// ForEachBrowser runs test as one subtest in Chromium and one in Firefox. Starting a browser costs seconds, so a test
// should open all its pages in the one that it is given.
func ForEachBrowser(t *testing.T, test func(*testing.T, *Browser)) {
	t.Helper()
	for _, name := range []string{Chromium, Firefox} {
		t.Run(name, func(t *testing.T) { test(t, Launch(t, name)) })
	}
}

// Launch starts the browser called name, and stops it when the test ends.
func Launch(t testing.TB, name string) *Browser {
	t.Helper()
	executablePath := findExecutable(t, name)
	driver := exec.Command(need.Program(t, "node"), "--input-type=module", "--eval", driverSource)
	driver.Dir = findPackageDirectory(t)
	driver.Stderr = os.Stderr
	profileDirectory := t.TempDir()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "tests reach only loopback", http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)

	stdin, stdinErr := driver.StdinPipe()
	stdout, stdoutErr := driver.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr, driver.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		// The driver closes the browser at the end of its input.
		if err := errors.Join(stdin.Close(), driver.Wait()); err != nil {
			t.Errorf("stopping %s: %v", name, err)
		}
	})
	browser := &Browser{Name: name, requests: json.NewEncoder(stdin), responses: json.NewDecoder(stdout)}
	proxyPort := netip.MustParseAddrPort(proxy.Listener.Addr().String()).Port()
	if err := browser.callDriver(0, nil, "launchBrowser", name, executablePath, profileDirectory, proxyPort); err != nil {
		t.Fatal(err)
	}
	return browser
}

func findExecutable(t testing.TB, name string) string {
	t.Helper()
	// Debian's package is firefox-esr.
	if path, err := exec.LookPath(name + "-esr"); err == nil {
		return path
	}
	return need.Program(t, name)
}

// findPackageDirectory returns the module's root, where npm installs puppeteer-core.
func findPackageDirectory(t testing.TB) string {
	t.Helper()
	moduleFile, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		t.Fatal(err)
	}
	directory := filepath.Dir(strings.TrimSpace(string(moduleFile)))
	if _, err := os.Stat(filepath.Join(directory, "node_modules", "puppeteer-core")); err != nil {
		need.Missing(t, "run npm install --no-package-lock in the repository's root to run this test")
	}
	return directory
}

// callDriver runs a method of driver.js on the page at tabIndex, and decodes its value into result unless that is nil.
func (b *Browser) callDriver(tabIndex int, result any, method string, args ...any) error {
	var response struct {
		Result json.RawMessage
		Error  string
	}
	if err := b.requests.Encode(map[string]any{"method": method, "tabIndex": tabIndex, "args": args}); err != nil {
		return fmt.Errorf("writing to the driver: %w", err)
	}
	if err := b.responses.Decode(&response); err != nil {
		return fmt.Errorf("reading from the driver: %w", err)
	}
	if response.Error != "" {
		return fmt.Errorf("%s: %s%v: %s", b.Name, method, args, response.Error)
	}
	if result == nil || response.Result == nil {
		return nil
	}
	return json.Unmarshal(response.Result, result)
}
