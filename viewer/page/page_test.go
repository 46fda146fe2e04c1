package page_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/viewer/page"
)

const (
	markup       = `</script></title><img src=x onerror='top.injected=1'>&amp;`
	policySource = "agent lamp\nfact dark: bool\naction off\naction on uses light\ngoal LIGHT when dark { on }\nfallback off\n" +
		`order "<b>stay</b> off" forbids light`
)

// recordLamp records a run whose light is on from tick 100 until an order at tick 700.
func recordLamp(t *testing.T, tickCount int) []byte {
	policy := runtime.Must(runtime.Load(markup+".bridle", policySource))
	agent, dark := policy.NewAgent(), runtime.Must(policy.Bool("dark"))
	var file bytes.Buffer
	w := replays.NewWriter(&file)
	err := w.Record(markup, agent)
	for tick := range tickCount {
		dark.Set(agent, tick >= 100)
		if tick == 700 {
			agent.Order("<b>stay</b> off")
			agent.Order(markup)
		}
		runtime.Must(agent.Tick())
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func writePage(data []byte, tick int64) (string, error) {
	var out strings.Builder
	err := page.Write(&out, runtime.Must(replays.NewRecording(bytes.NewReader(data), int64(len(data)))), 0, tick)
	return out.String(), err
}

func TestAnExcerptHasOneAgentAndTheTicksAroundOne(t *testing.T) {
	var html strings.Builder
	if err := page.WriteExcerpt(&html, recordGuards(t), 0, 700, 100); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(html.String(), `"First":600,"End":801`) || strings.Count(html.String(), `id="chunk-`) != 1 {
		t.Error("the page does not hold exactly ticks 600 to 800 of one agent")
	}
}

func TestACutRecordingGivesAPageThatSaysSo(t *testing.T) {
	data := recordLamp(t, 5000)
	html, err := writePage(data[:len(data)-40], 0)
	if !errors.Is(err, replays.ErrCut) || !strings.Contains(html, "it was cut off, or is still being written") || !strings.HasSuffix(html, "</html>\n") {
		t.Errorf("%v, and a page of %d bytes", err, len(html))
	}
}

func TestALongRecordingGivesThePartAroundTheTick(t *testing.T) {
	html := runtime.Must(writePage(recordLamp(t, 2*page.MaxTicks), 90_000))
	if !strings.Contains(html, `"First":40000,"End":140000`) || !strings.Contains(html, "ticks 0 to 199999") {
		_, summary, _ := strings.Cut(html, `id="summary"`)
		t.Errorf("the page's summary is %.300s", summary)
	}
}

// recordCounter records a policy with one fact, whose value is the tick modulo 100.
func recordCounter(t *testing.T, source string, tickCount int) *replays.Recording {
	policy := runtime.Must(runtime.Load("dial.bridle", "agent dial\nfact n: int 0..99\naction off\naction on uses light\nfallback off\n"+source))
	agent, n := policy.NewAgent(), runtime.Must(policy.Int("n"))
	var file bytes.Buffer
	w := replays.NewWriter(&file)
	err := w.Record("dial", agent)
	for tick := range tickCount {
		n.Set(agent, tick%100)
		runtime.Must(agent.Tick())
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return runtime.Must(replays.NewRecording(bytes.NewReader(file.Bytes()), int64(file.Len())))
}

func TestALargePolicysPageHasFewerTicks(t *testing.T) {
	var goals strings.Builder
	for i := range 500 {
		fmt.Fprintf(&goals, "goal GOAL_%d when n > 98 and n < 1 + %[1]d { on }\n", i)
	}
	if first, end := page.TickRange(recordCounter(t, goals.String(), 30_000), 0, 15_000); first < 5000 || end-15_000 > 15_001-first || end < 16_000 {
		t.Errorf("it holds ticks %d to %d", first, end)
	}
}

func TestALargeMemorySaysWhichTickItIsOf(t *testing.T) {
	for situation, isDelayed := range map[string]bool{"n": true, "n > 50": false} {
		var out strings.Builder
		if err := page.Write(&out, recordCounter(t, "goal LIGHT { a: on\nb: on }\nlearn from bump within 2 by "+situation, 400), 0, 0); err != nil {
			t.Fatal(err)
		}
		_, chunk, _ := strings.Cut(out.String(), `id="chunk-0-0">`)
		chunk, _, _ = strings.Cut(chunk, "<")
		text := string(runtime.Must(io.ReadAll(runtime.Must(gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(chunk)))))))
		if strings.Contains(text, "counts are of tick") != isDelayed || !strings.Contains(text, "0 of 1 failed") {
			t.Errorf("by %s, the page holds %.2000s", situation, text)
		}
	}
}
