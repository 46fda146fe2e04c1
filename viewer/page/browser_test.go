package page_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/browsertest"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/replays/analysis"
	"github.com/bridle/bridle/viewer/page"
)

// replayPage is the page of recordGuards in a browser.
type replayPage struct {
	*browsertest.Page
	t *testing.T
}

func (p replayPage) waitForTick(tick int) {
	p.t.Helper()
	p.WaitUntil(fmt.Sprintf(`document.body.dataset.tick === "%d"`, tick))
}

func (p replayPage) setFragment(fragment string) {
	p.Evaluate("location.hash = "+browsertest.Quote(fragment), nil)
}

func (p replayPage) assertTrue(expression string) {
	p.t.Helper()
	var isTrue bool
	p.Evaluate("Boolean("+expression+")", &isTrue)
	if !isTrue {
		p.t.Errorf("%s is false", expression)
	}
}

func (p replayPage) showPanel(id string) {
	if p.Viewport.IsMobile {
		p.Click(`#tabs [data-panel="` + id + `"]`)
	}
}

func (p replayPage) findCentre(selector string) (centre browsertest.Point) {
	p.Evaluate(`(({x, y, width, height}) => ({x: x + width / 2, y: y + height / 2}))(document.querySelector(`+browsertest.Quote(selector)+`).getBoundingClientRect())`, &centre)
	return centre
}

func TestThePageInBrowsers(t *testing.T) {
	recording := recordGuards(t)
	var html strings.Builder
	if err := page.Write(&html, recording, 0, 99); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			t.Errorf("the page requested %s", r.URL)
		}
		_, _ = w.Write([]byte(html.String()))
	}))
	defer server.Close()
	browsertest.ForEachBrowser(t, func(t *testing.T, browser *browsertest.Browser) {
		for _, viewport := range browsertest.Viewports {
			t.Run(viewport.Name, func(t *testing.T) {
				p := replayPage{browser.OpenPage(t, viewport, server.URL), t}
				p.waitForTick(99)
				p.SaveScreenshot("start")
				p.checkAddress()
				p.checkTickBox()
				p.checkRows()
				p.checkOrders()
				p.checkShapes()
				p.checkKeys()
				p.checkSearchControls()
				if !viewport.IsMobile {
					p.checkSearchAgreesWithFind(recording)
				}
				p.assertTrue(`!document.querySelector("img, .row b") && !window.injected`)
			})
		}
	})
}

func (p replayPage) checkAddress() {
	p.Click("#step-forward")
	p.PressKeys("]")
	p.WaitUntil(`location.hash === ` + browsertest.Quote("#agent="+url.QueryEscape(markup)+"&tick=100"))
	p.Reload()
	p.waitForTick(100)
	p.assertTrue("document.title === " + browsertest.Quote("Bridle: "+markup))
	p.assertTrue(`document.getElementById("time").textContent.includes(":12.500")`)
	for _, link := range []struct {
		fragment, message string
		tick              int
	}{
		{"#tick=5000", "tick “5000” is not on this page", guardTickCount - 1},
		{"#abc", "This page has ticks 0 to 1,199", 99},
		{"#agent=nobody&tick=7", "agent “nobody” is not on this page, so it shows north guard", 7},
	} {
		p.setFragment(link.fragment)
		p.WaitForText("#alert", link.message)
		p.waitForTick(link.tick)
	}
	p.SaveScreenshot("bad-link")
	p.setFragment("#42")
	p.waitForTick(42)
	p.assertTrue(`document.getElementById("alert").hidden`)
}

func (p replayPage) checkTickBox() {
	p.Click("#play")
	p.Click("#tick")
	p.PressKeys("End", "Backspace", "Backspace", "Backspace", "Backspace")
	p.TypeText("3")
	p.Evaluate("window.typingTick = Number(document.body.dataset.tick)", nil)
	p.WaitUntil("document.body.dataset.tick > window.typingTick + 1")
	p.TypeText("00")
	p.PressKeys("Enter")
	p.waitForTick(300)
	p.Click("#tick")
	p.TypeText("x")
	p.PressKeys("Enter")
	p.WaitForText("#alert", "There is no tick")
	p.PressKeys("Escape")
}

func (p replayPage) checkRows() {
	const flee = `#goals [data-label="FLEE"]`
	start := p.findCentre(flee + " .head")
	p.Drag(start, browsertest.Point{X: start.X, Y: start.Y - 9}, browsertest.Point{X: start.X, Y: start.Y - 18})
	p.assertTrue(`!document.querySelector('[aria-expanded="true"]')`)
	p.Click(flee + " .head")
	p.WaitForText(flee+" .source", "guard.bridle:18\ngoal FLEE when in_danger { walk(speed: 3.0) }")
	p.Click(flee + ` [data-key$="in_danger"]`)
	p.Click(flee + ` [data-key$="weak"]`)
	p.WaitForText(flee+" .lines .lines .lines .input", "health\n25")
	p.SaveScreenshot("let")
	p.PressKeys("ArrowRight", "ArrowRight", "ArrowRight", "ArrowRight")
	p.WaitForText(flee+" .lines .lines .lines .input", "health\n24")
	p.assertTrue(`document.activeElement.dataset.key.endsWith("weak")`)
	p.Click(flee + " .head")
}

func (p replayPage) checkOrders() {
	p.setFragment("#tick=810")
	p.showPanel("orders")
	p.WaitForText("#orders", "caps walk.speed: 2.5 → 0.5")
	p.WaitForText("#action", "speed capped 2.5 → 0.5")
	p.WaitForText("#orders", markup)
	p.SaveScreenshot("orders")
	// Nothing may be wider than its box, and the controls must be on the screen.
	p.assertTrue(`[...document.querySelectorAll("html, main, section, .rows, #tabs, #controls")].every(e => e.scrollWidth <= e.clientWidth + 1)`)
	p.assertTrue(`document.querySelector("footer").getBoundingClientRect().bottom <= innerHeight`)
	p.Click(`#orders [data-label="keep under 0.5"] a`)
	p.waitForTick(orderTick)
	p.Evaluate("history.back()", nil)
	p.waitForTick(810)
}

func (p replayPage) checkShapes() {
	// It returns the mean position of the red pixels, or 0, 0.
	const findRed = `(() => {
		const map = document.getElementById("map"), { data } = map.getContext("2d").getImageData(0, 0, map.width, map.height);
		let x = 0, y = 0, count = 0;
		for (let i = 0; i < data.length / 4; i++) {
			if (data[4 * i] === 255 && data[4 * i + 1] === 0) [x, y, count] = [x + i % map.width, y + Math.floor(i / map.width), count + 1];
		}
		return { x: Math.round(x / count / devicePixelRatio) || 0, y: Math.round(y / count / devicePixelRatio) || 0 };
	})()`
	p.setFragment("#tick=400")
	p.waitForTick(400)
	p.showPanel("shapes")
	p.WaitUntil(findRed + ".x > 0")
	p.SaveScreenshot("shapes")
	var fitted browsertest.Point
	p.Evaluate(findRed, &fitted)
	waitForOffset := func(x float64) { p.WaitUntil(fmt.Sprintf("Math.abs(%s.x - %v) <= 1", findRed, fitted.X+x)) }
	start := p.findCentre("#map")
	p.Drag(start, browsertest.Point{X: start.X + 20, Y: start.Y}, browsertest.Point{X: start.X + 40, Y: start.Y})
	waitForOffset(40)
	p.Click("#zoom-fit")
	waitForOffset(0)
	p.Click("#zoom-in")
	var width float64
	p.Evaluate(`document.getElementById("map").clientWidth`, &width)
	p.WaitUntil(fmt.Sprintf("Math.abs(%s.x - %v) <= 2", findRed, width/2+1.5*(fitted.X-width/2)))
	p.Click(`[data-layer="intruders"]`)
	p.WaitUntil(findRed + ".x === 0")
	p.showPanel("goals")
}

func (p replayPage) checkKeys() {
	p.Click("#step-back")
	p.waitForTick(399)
	p.PressKeys(" ")
	p.WaitUntil(`document.body.dataset.tick > 400`)
	p.PressKeys(" ", "End", "PageUp")
	p.waitForTick(guardTickCount - 101)
	p.assertTrue(`document.activeElement.id === "step-back" && document.getElementById("play").ariaLabel === "Play"`)
	track := p.findCentre("#track")
	p.Drag(browsertest.Point{X: track.X - 60, Y: track.Y}, track)
	p.WaitUntil(`Math.abs(document.body.dataset.tick - 600) < 5`)
	p.Click("#show-help")
	p.WaitForText("#keys", "Jump to a change of goal")
	p.SaveScreenshot("help")
	p.Click("#help button")
}

func (p replayPage) checkSearchControls() {
	p.PressKeys("Home", "/")
	p.TypeText("weak and health > 20")
	p.PressKeys("Enter")
	p.waitForTick(284)
	p.WaitForText("#match-count", "1 of 3")
	p.SaveScreenshot("search")
	p.Click("#next-match")
	p.waitForTick(684)
	p.PressKeys(",", ",")
	p.waitForTick(1084)
	p.WaitUntil(`location.hash.endsWith("tick=1084&find=weak+and+health+%3E+20")`)
	for condition, message := range map[string]string{
		"since(weak) < 5": "cannot evaluate since", "quiet_time > 5": "cannot evaluate since", "helth < 3": "no fact, let or state “helth”", "health": "a number, where a condition",
	} {
		p.setFragment("#find=" + url.QueryEscape(condition))
		p.WaitUntil(`document.getElementById("condition").value === ` + browsertest.Quote(condition))
		p.WaitForText("#alert", message)
	}
}

func (p replayPage) checkSearchAgreesWithFind(recording *replays.Recording) {
	for _, condition := range []string{
		"in_danger", "not weak", "not known(health) or not known(noise)", "doing PATROL", "doing PATROL.slowly and not doing ALARM", "not doing CHASE", "rested",
		"doing REST", "tower == post and noise >= 7.5", "post not in { Post.gate }", "health in { 10, 20, 30 } or health % 7 == 3", "fitness > 33.33 or fitness * 2 <= 10",
		"-health / (noise - 4) < -30", "div(-health, 7) == -3 or -noise % 0.3 == 0.1", "abs(health - 50) < max(noise, 3, 4)", "clamp(health, 20, 40) == 40",
		"default(noise, 9.9) > 9", "any(intruders) != threatened", "count(i in intruders when i.armed) == 2", "count(intruders) > 2 and known(intruders)",
		"min(e for e in echoes) > 10", "suspicion > 5 * caution", "known(target) and target.distance < 6 and not target.armed", "(if weak then 1 else health) > 90", "sum(i.distance for i in intruders) > 50",
		"min(i.distance for i in intruders when not i.armed) < 10", "any(a in intruders when any(b in intruders when b.distance > a.distance + 15))",
	} {
		var expected, actual [][2]int64
		err := analysis.Find(p.t.Context(), recording, 0, condition, func(r analysis.Range) bool {
			expected = append(expected, [2]int64{r.From, r.To})
			return true
		})
		// The page's script is a module, so the test evaluates its text again to reach findRanges.
		p.Evaluate(`new Promise(resolve => {
			if (window.findRanges) return resolve();
			const script = Object.assign(document.createElement("script"), { type: "module" });
			window.onSearchLoaded = resolve;
			script.textContent = document.querySelector("script[type=module]").textContent.split("// The address's fragment")[0] + "window.findRanges = findRanges; onSearchLoaded();";
			document.body.append(script);
		}).then(() => findRanges(0, `+browsertest.Quote(condition)+`, new AbortController().signal)).then(ranges => ranges.map(r => [r.from, r.to]))`, &actual)
		if err != nil || len(expected) == 0 || !slices.Equal(actual, expected) {
			p.t.Errorf("%s: the page finds %v, expected %v (%v)", condition, actual, expected, err)
		}
	}
}
