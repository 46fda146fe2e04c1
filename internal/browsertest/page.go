package browsertest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Viewport is a page's size in CSS pixels, and its kind of pointer.
type Viewport struct {
	Name     string `json:"-"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	HasTouch bool   `json:"hasTouch"`
	IsMobile bool   `json:"isMobile"`
}

// The viewports at which pages are tested.
var (
	Desktop   = Viewport{Name: "desktop", Width: 1440, Height: 900}
	Phone     = Viewport{Name: "phone", Width: 390, Height: 844, HasTouch: true, IsMobile: true}
	Viewports = []Viewport{Desktop, Phone}
)

// Point is a position in the viewport, in CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Page is a tab with its own cookies and storage. Input is sent as the browser's own events. A method that fails, or waits
// for more than 90 s, fails the test.
type Page struct {
	Viewport Viewport
	t        testing.TB
	browser  *Browser
	tabIndex int
}

// OpenPage opens url, and closes the page when the test ends. An uncaught exception in the page fails the test.
func (b *Browser) OpenPage(t testing.TB, viewport Viewport, url string) *Page {
	t.Helper()
	page := &Page{Viewport: viewport, t: t, browser: b}
	page.callDriver(&page.tabIndex, "openPage", viewport)
	t.Cleanup(func() {
		var exceptions []string
		page.callDriver(&exceptions, "listErrors")
		for _, exception := range exceptions {
			t.Errorf("uncaught exception in the page: %s", exception)
		}
		if t.Failed() {
			page.SaveScreenshot(fmt.Sprint("failure", page.tabIndex))
			t.Logf("the page's text:\n%.3000s", page.GetText("body"))
		}
		page.callDriver(nil, "closePage")
	})
	page.Navigate(url)
	return page
}

func (p *Page) callDriver(result any, method string, args ...any) {
	p.t.Helper()
	if err := p.browser.callDriver(p.tabIndex, result, method, args...); err != nil {
		p.t.Fatal(err)
	}
}

// Navigate loads url, and waits for its load event.
func (p *Page) Navigate(url string) {
	p.t.Helper()
	p.callDriver(nil, "navigate", url)
}

// Reload loads the current URL again.
func (p *Page) Reload() {
	p.t.Helper()
	p.callDriver(nil, "reload")
}

// Evaluate runs a JavaScript expression, awaits it, and decodes its value as JSON into result unless that is nil.
func (p *Page) Evaluate(expression string, result any) {
	p.t.Helper()
	p.callDriver(result, "evaluate", expression)
}

// WaitUntil waits until a JavaScript expression is truthy.
func (p *Page) WaitUntil(expression string) {
	p.t.Helper()
	p.callDriver(nil, "waitUntil", expression)
}

// Quote returns text as a JavaScript string literal.
func Quote(text string) string {
	literal, _ := json.Marshal(text) // a string always encodes
	return string(literal)
}

func buildTextExpression(selector string) string {
	return "[...document.querySelectorAll(" + Quote(selector) + `)].filter(e => e.checkVisibility()).map(e => e.innerText).join("\n")`
}

// GetText returns the rendered text of the visible elements that match selector, joined by newlines.
func (p *Page) GetText(selector string) string {
	p.t.Helper()
	var text string
	p.Evaluate(buildTextExpression(selector), &text)
	return text
}

// WaitForText waits until GetText(selector) contains expected.
func (p *Page) WaitForText(selector, expected string) {
	p.t.Helper()
	p.WaitUntil(buildTextExpression(selector) + ".includes(" + Quote(expected) + ")")
}

// Click waits for the first visible element that matches selector to be enabled and uncovered, then clicks its centre.
// On a touch viewport it taps.
func (p *Page) Click(selector string) {
	p.t.Helper()
	var centre Point
	p.callDriver(&centre, "locateCentre", selector)
	p.Drag(centre)
}

// Drag presses the mouse button, or a finger on a touch viewport, at the first point of path, and releases it at the last.
// A path of one point is a click or a tap.
func (p *Page) Drag(path ...Point) {
	p.t.Helper()
	method := "dragMouse"
	if p.Viewport.HasTouch {
		method = "dragTouch"
	}
	p.callDriver(nil, method, path)
}

// TypeText types text into the focused element.
func (p *Page) TypeText(text string) {
	p.t.Helper()
	p.callDriver(nil, "typeText", text)
}

// PressKeys presses each chord in turn, such as "Enter", "ArrowDown" or "Shift+Tab".
func (p *Page) PressKeys(chords ...string) {
	p.t.Helper()
	for _, chord := range chords {
		p.callDriver(nil, "pressChord", chord)
	}
}

// ListRequestURLs returns the URL of every request that the page has made.
func (p *Page) ListRequestURLs() []string {
	p.t.Helper()
	var urls []string
	p.callDriver(&urls, "listRequestURLs")
	return urls
}

// SaveScreenshot writes TEST-name.png to the directory that BRIDLE_SCREENSHOTS names. Without that variable it does nothing.
func (p *Page) SaveScreenshot(name string) {
	p.t.Helper()
	directory := os.Getenv("BRIDLE_SCREENSHOTS")
	if directory == "" {
		return
	}
	path, err := filepath.Abs(filepath.Join(directory, strings.ReplaceAll(p.t.Name(), "/", "-")+"-"+name+".png"))
	if err != nil {
		p.t.Fatal(err)
	}
	p.callDriver(nil, "saveScreenshot", path)
}
