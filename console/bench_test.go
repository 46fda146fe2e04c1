package console_test

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/browsertest"
	"github.com/bridle/bridle/internal/mqtttest"
)

var (
	robotCount    = flag.Int("robots", 1000, "the number of robots in BenchmarkHaltAll")
	readingPeriod = flag.Duration("period", 100*time.Millisecond, "the period of their readings")
)

// observerScript times, in the page, each click on "Halt all" until the frame after the one that shows its answer and every robot
// as stopped. It also times each key until the next frame, and the gaps between the runs of a timer, which show a blocked main thread.
const observerScript = `
window.samples = { halt: [], key: [], stall: [] };
const afterPaint = (callback) => requestAnimationFrame(() => setTimeout(callback));
const getCount = (filter) => document.querySelector("[data-filter=" + filter + "] b").textContent;
let clickTime;
document.querySelector("#halt-all").addEventListener("click", (event) => { clickTime = event.timeStamp; });
new MutationObserver(() => {
	const answer = document.querySelector("#answers li");
	if (clickTime && getCount("held") === getCount("all") && answer.querySelector("[data-status=accepted]") && answer.querySelector("bdi").textContent === "halt") {
		const startTime = clickTime;
		clickTime = undefined;
		afterPaint(() => samples.halt.push(performance.now() - startTime));
	}
}).observe(document.body, { subtree: true, childList: true });
addEventListener("keydown", (event) => afterPaint(() => samples.key.push(performance.now() - event.timeStamp)), true);
let lastTime = performance.now();
setInterval(() => {
	samples.stall.push(performance.now() - lastTime - 20);
	lastTime = performance.now();
}, 20);`

// BenchmarkHaltAll halts and releases a fleet from a browser, through the console, the broker and "bridle serve".
// It types into the search field while each order takes effect.
func BenchmarkHaltAll(b *testing.B) {
	program := mqtttest.BuildBridle(b)
	for _, name := range []string{browsertest.Chromium, browsertest.Firefox} {
		b.Run(name, func(b *testing.B) { measureHaltAll(b, program, browsertest.Launch(b, name)) })
	}
}

func measureHaltAll(b *testing.B, program string, browser *browsertest.Browser) {
	f := startFleet(b, program, 1, "")
	page := f.openConsole(browser, browsertest.Desktop, "day-shift")
	names := make([]string, *robotCount)
	for index := range names {
		names[index] = "r" + strconv.Itoa(index)
	}
	f.startRobots(names, "", *readingPeriod)
	var total string
	page.Evaluate(fmt.Sprintf("(%d).toLocaleString('en')", *robotCount), &total)
	page.waitForCount("working", total)
	page.SaveScreenshot("fleet")
	page.Evaluate(observerScript, nil)
	typeSearch := func() {
		page.Click("#search")
		page.PressKeys("r", "1", "2", "Backspace", "Backspace", "Backspace")
	}
	for haltCount := 1; b.Loop(); haltCount++ {
		page.Click("#halt-all")
		typeSearch()
		page.WaitUntil(fmt.Sprint("samples.halt.length === ", haltCount))
		page.Click("#release-all")
		page.Click("#confirm")
		typeSearch()
		page.waitForCount("working", total)
		time.Sleep(2 * time.Second)
	}
	var samplesByName map[string][]float64
	page.Evaluate("samples", &samplesByName)
	for name, samples := range samplesByName {
		slices.Sort(samples)
		if name != "stall" {
			b.ReportMetric(samples[len(samples)/2], name+"-p50-ms")
		}
		b.ReportMetric(samples[len(samples)-1], name+"-max-ms")
	}
	b.ReportMetric(0, "ns/op")
	if strings.Contains(f.shares[0].Output.String(), "no link to the broker") {
		b.Error("the link to the broker was lost, as it is when the broker or Bridle is short of processor time")
	}
}
