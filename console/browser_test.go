package console_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/browsertest"
	"github.com/bridle/bridle/internal/mqtttest"
)

const (
	markupName   = `<img src=x onerror="top.injected=1">&amp;`
	markupOrder  = `<b>stay</b><img src=x>`
	fleetGroups  = "[groups]\ndock = ['r1', 'r2', 'r3', 'r4']\n"
	robotsTab    = "nav [data-view=robots]"
	auditTab     = "nav [data-view=audit]"
	hasNoMarkup  = `!window.injected && !document.querySelector("main img, dialog img, #answers b, td b")`
	fitsViewport = "document.documentElement.scrollWidth <= innerWidth && document.documentElement.scrollHeight <= innerHeight"
)

var robotNames = []string{"r1", "r2", "r3", "r4", "r5", "r6", markupName}

func TestConsoleInBrowsers(t *testing.T) {
	t.Parallel()
	browsertest.ForEachBrowser(t, func(browserTest *testing.T, browser *browsertest.Browser) {
		browserTest.Parallel()
		program := mqtttest.BuildBridle(browserTest)
		for _, viewport := range browsertest.Viewports {
			browserTest.Run(viewport.Name, func(t *testing.T) {
				f := startFleet(t, program, 2, fleetGroups)
				f.startRobots(robotNames, "r5", 500*time.Millisecond)
				page := f.openConsole(browser, viewport, "day-shift")
				findStuckRobot(page)
				restrictGroup(page)
				f.switchUser(page, "night-shift")
				failToCancelOrder(page)
				f.switchUser(page, "chief")
				overrideOrder(page)
				f.inspectAuditTrail(page)
				haltAndReleaseAll(page)
				if viewport.HasTouch {
					f.interruptLinks(page)
				}
				for _, url := range page.ListRequestURLs() {
					if !strings.HasPrefix(url, f.url) && !strings.HasPrefix(url, "data:") {
						t.Errorf("the page requested %s", url)
					}
				}
			})
		}
		if browser.Name == browsertest.Chromium {
			browserTest.Run("demo", func(t *testing.T) { operateDemo(t, program, browser) })
		}
	})
}

func findStuckRobot(page consolePage) {
	page.waitForCount("all", "7")
	page.waitForCount("working", "6")
	page.WaitForText("#robot-rows > :first-child", "Stuck")
	page.WaitForText("#robot-rows > :first-child", "r5")
	page.WaitForText("#robot-rows", markupName)
	page.expectTrue(hasNoMarkup + " && " + fitsViewport)
	page.expectTrue("innerWidth === " + strconv.Itoa(page.Viewport.Width))
	page.SaveScreenshot("robots")
	page.focusElement("#search")
	page.TypeText("STUCK")
	page.WaitUntil("document.querySelector('#robot-rows').children.length === 1")
	if page.Viewport.HasTouch {
		page.Click("#robot-rows > :first-child")
	} else {
		page.PressKeys("ArrowDown", "Enter")
	}
	page.WaitForText("#robot-reason", "A value that it needs is unknown: battery")
	page.WaitForText("#robot-facts > :first-child", "unknown")
	page.WaitForText("#target-preview", "Goes to r5 only.")
	page.SaveScreenshot("stuck")
	page.pressButton("#close-details")
}

func restrictGroup(page consolePage) {
	page.selectOption("#order-target", "Group")
	page.WaitForText("#target-preview", "Goes to 4 robots, and any that joins dock later: r1, r2, r3, r4")
	page.focusElement("#order-text")
	chooseCompletion := func(typed, expected string) {
		page.TypeText(typed)
		page.WaitForText("#completions li:first-child", expected)
		if page.Viewport.HasTouch {
			page.Click("#completions li")
		} else {
			page.PressKeys("ArrowDown", "Enter")
		}
	}
	chooseCompletion("kee", "keep under")
	chooseCompletion("0.5 for 10", "keep under 0.5 for 10 minutes")
	page.pressButton("#send-order")
	page.waitForAnswer("keep under 0.5 for 10 minutes to dock", "Accepted by 4 robots")
}

// switchUser signs out, and signs in through the form.
func (f *fleetFixture) switchUser(page consolePage, issuer string) {
	page.pressButton("#account")
	page.pressButton("#sign-out")
	page.focusElement("#token")
	page.TypeText(f.tokensByIssuer[issuer])
	page.PressKeys("Enter")
	page.WaitForText("#issuer", issuer)
	page.WaitForText("#link-state", "Live")
}

func openRobot(page consolePage, name string) {
	page.focusElement("#search")
	page.TypeText(name)
	page.PressKeys("Enter")
	page.WaitForText("#robot-name", name)
}

func failToCancelOrder(page consolePage) {
	openRobot(page, "r2")
	page.WaitForText("#robot-orders", "from day-shift to dock")
	page.WaitForText("#robot-activity", "drive(speed: 0.5)")
	page.WaitUntil(`/^[5-9]:\d\d left$/.test(document.querySelector("#robot-orders .countdown").textContent)`)
	page.expectTrue(`!document.querySelector("#robot-orders button")`)
	page.sendOrder("cancel keep under 0.5")
	page.waitForAnswer("cancel keep under 0.5 to r2", "Refused", "day-shift")
	page.SaveScreenshot("refused")
	page.sendOrder(markupOrder)
	page.waitForAnswer(markupOrder+" to r2", "Refused")
	page.expectTrue(hasNoMarkup + ` && document.querySelector("#robot-orders").children.length === 1`)
}

func overrideOrder(page consolePage) {
	openRobot(page, "r2")
	page.pressButton("#robot-orders .override")
	page.WaitForText("#confirmation", "for dock (4 robots)")
	page.pressButton("#confirm")
	page.waitForAnswer("overriding day-shift", "Accepted by 4 robots")
	page.WaitUntil(`document.querySelector("#robot-orders").children.length === 0`)
	page.WaitForText("#robot-activity", "drive(speed: 2.0)")
}

func (f *fleetFixture) inspectAuditTrail(page consolePage) {
	page.pressButton(auditTab)
	page.WaitUntil(`document.querySelector("#audit-entries").children.length === 4`)
	page.expectTrue(hasNoMarkup + " && " + fitsViewport)
	page.SaveScreenshot("audit")
	var rows []string
	page.Evaluate(`[...document.querySelectorAll("#audit-entries tr")].reverse().map(row =>
		"{" + [...row.querySelectorAll("bdi, .badge")].map(e => e.textContent).join(" ") + "}")`, &rows)
	expected := []string{
		"{day-shift dock keep under 0.5 for 10 minutes accepted}",
		"{night-shift r2 cancel keep under 0.5 refused}",
		"{night-shift r2 " + markupOrder + " refused}",
		"{chief dock cancel keep under 0.5 accepted}",
	}
	if logged := f.listAuditEntries(); !slices.Equal(rows, expected) || !slices.Equal(logged, expected) {
		f.t.Errorf("the page lists %q and the log has %q, expected %q", rows, logged, expected)
	}
	page.focusElement("#audit-search")
	page.TypeText("10 minutes")
	page.WaitUntil(`document.querySelector("#audit-entries").children.length === 1`)
	var replayURL string
	page.Evaluate(`document.querySelector("#audit-entries a").href`, &replayURL)
	page.Navigate(replayURL)
	// The replay opens at the first tick with the order's cap.
	page.WaitForText("body", "drive(speed: 0.5)")
	page.expectTrue(`!document.body.innerText.includes("cut off")`)
	page.SaveScreenshot("replay")
	page.PressKeys("ArrowLeft")
	page.WaitForText("body", "drive(speed: 2.0)")
	page.Navigate(f.url)
}

func haltAndReleaseAll(page consolePage) {
	page.waitForCount("working", "6")
	page.pressButton("#halt-all")
	page.waitForAnswer("halt to all", "Accepted by 7 robots")
	page.waitForCount("held", "6")
	page.WaitForText("#robot-rows", `An order stops it: "halt" from "chief"`)

	page.pressButton("#release-all")
	page.WaitForText("#confirmation", "“halt” from you")
	page.pressButton("#confirmation [value=dismiss]")
	page.sendOrder("Cancel all")
	page.WaitForText("#confirmation", "Cancel for all robots?")
	page.pressButton("#confirmation [value=dismiss]")
	page.expectTrue(`!document.querySelector("#answers li").textContent.toLowerCase().includes("cancel")`)

	page.pressButton("#release-all")
	page.pressButton("#confirm")
	page.waitForAnswer("cancel halt to all", "Accepted by 7 robots")
	page.waitForCount("working", "6")
}

// interruptLinks stops a share, the broker and the console in turn.
func (f *fleetFixture) interruptLinks(page consolePage) {
	f.shares[1].Kill()
	page.WaitForText("#link-alert", "2of2 is offline")
	page.WaitForText("#robot-rows", "No data")
	page.pressButton("#halt-all")
	page.waitForAnswer("Server 2of2 has not answered", "No answer")
	page.SaveScreenshot("unanswered")
	f.startShare(1)
	page.WaitForText("#answers li:first-child .badge", "Accepted")
	page.WaitForText("#link-state", "Live")

	f.broker.Kill()
	page.WaitForText("#link-alert", "The link to the broker is down")
	page.pressButton("#halt-all")
	page.waitForAnswer("Not sent")
	f.broker.Start()
	page.WaitForText("#link-state", "Live")
	page.waitForCount("all", "7")

	f.console.Kill()
	page.WaitForText("#link-alert", "This data is stale. The console's server has not answered")
	page.pressButton("#halt-all")
	page.waitForAnswer("does not answer")
	page.expectTrue(`!document.querySelector("#answers li").textContent.includes("Accepted")`)
}

// operateDemo uses the mouse.
func operateDemo(t *testing.T, program string, browser *browsertest.Browser) {
	demo := mqtttest.StartProcess(t, program, "demo", "--world", "warehouse", "--console", "--robots", "40", "--listen", "127.0.0.1:0")
	waitForMatch(t, demo, `viewer +http://\S+\n`)
	urls := regexp.MustCompile(`http://\S+`).FindAllString(demo.Output.String(), -1)
	page := consolePage{browser.OpenPage(t, browsertest.Desktop, urls[0]), t}
	page.waitForCount("all", "40")
	page.expectTrue(`location.hash === "" && document.querySelector("#robot-rows").children.length < 40`)
	page.Click("#halt-all")
	page.waitForAnswer("Accepted by 40 robots")
	page.waitForCount("held", "40")
	clickRobotOnMap(page)
	page.WaitForText("#robot-orders", "from operator to all")
	page.WaitForText("#robot-facts", "battery")
	page.Click("#robot-rows > :first-child")
	page.PressKeys("r", "End")
	page.WaitForText("#robot-rows [aria-selected=true]", "robot 40")
	page.PressKeys("o")
	page.TypeText("keep under 1 for 1 second\n")
	page.PressKeys("Escape", "a")
	page.WaitForText("#audit-entries tr:first-child", "Lapsed")
	page.Evaluate(`document.querySelector("#audit-entries tr:last-child a").removeAttribute("target")`, nil)
	page.Click("#audit-entries tr:last-child a")
	page.WaitUntil(`location.pathname === "/replay" && document.body?.innerText.includes('"halt" from "operator"')`)
	page.SaveScreenshot("replay")

	page.Navigate("about:blank")
	page.Navigate(urls[2])
	page.WaitForText("#read-only-note", "viewer")
	page.WaitForText("#fleet-orders", "halt")
	// A robot that has one order with two durations counts once.
	page.expectTrue(`import("./state.js").then(({ mergeStandingOrders }) =>
		mergeStandingOrders([{ name: "r1", standing: [{ text: "halt", ends: 1 }, { text: "halt", ends: 2 }] }])[0].robotCount === 1)`)
	if text := page.GetText("#halt-all, #release-all, #send-order, #fleet-orders button"); text != "" {
		t.Errorf("a viewer has the buttons %q", text)
	}
	requireNoError(t, demo.Interrupt())
}

// clickRobotOnMap clicks a pixel of the map that has the colour of a stopped robot.
func clickRobotOnMap(page consolePage) {
	var point browsertest.Point
	page.Evaluate(`(() => {
		const canvas = document.querySelector("#map canvas");
		const colour = getComputedStyle(document.querySelector("[data-filter=held] b")).color;
		const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
		const index = data.findIndex((_, i) => i % 4 === 0 && "rgb(" + data.slice(i, i + 3).join(", ") + ")" === colour) / 4;
		const { x, y } = canvas.getBoundingClientRect();
		return { x: x + index % canvas.width, y: y + Math.floor(index / canvas.width) };
	})()`, &point)
	page.Drag(point)
}
