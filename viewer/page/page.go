// Package page writes a recording as one self-contained HTML page, with the timeline, the panels, the debug shapes and a search.
// Package panels formats the text, as for the window. The page's script only lays it out.
package page

import (
	"bufio"
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"sync"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
)

var (
	//go:embed page.html page.css script
	files     embed.FS
	templates = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(files, "page.html")) })

	// moduleNames lists the script's modules, each after those that it imports.
	moduleNames   = []string{"data", "dom", "rational", "parser", "condition", "search", "address", "rows", "timeline", "map", "keys", "main"}
	importPattern = regexp.MustCompile(`(?m)^import .*;\r?\n`)
)

// bundleScript concatenates the modules into one, without their imports.
func bundleScript() (script []byte) {
	for _, name := range moduleNames {
		script = append(script, importPattern.ReplaceAll(runtime.Must(files.ReadFile("script/"+name+".js")), nil)...)
	}
	return script
}

// summary is the data that the script needs before it decodes a chunk.
type summary struct {
	Tracks           []*trackSummary
	InitialTrack     int
	InitialTick      int64
	Note             string
	ChunkTicks       int
	Headings         any
	TimelineMarks    any
	Colours          map[string]canvas.Colour
	DefaultLayerName string
	ShapeFillOpacity float64
}

// Write writes a page that opens at tick of track. It holds that track's TickRange, and the same ticks of as many other tracks
// as fit. If the recording is truncated or damaged, the page has the ticks before that point, and the error is returned.
func Write(out io.Writer, r *replays.Recording, track int, tick int64) error {
	excerpts := planExcerpts(r, track, tick)
	var note string
	if trackCount := len(r.Tracks()); len(excerpts) < trackCount {
		note = fmt.Sprintf("This page holds %d of the recording's %d agents.", len(excerpts), trackCount)
	}
	return writeExcerpts(out, r, excerpts, track, tick, note)
}

// WriteExcerpt is Write for track alone, and only the ticks within radiusTicks of tick.
func WriteExcerpt(out io.Writer, r *replays.Recording, track int, tick, radiusTicks int64) error {
	first, end := TickRange(r, track, tick)
	first, end = max(first, tick-radiusTicks), min(end, tick+radiusTicks+1)
	return writeExcerpts(out, r, []excerpt{{track: track, first: first, end: end, readFrom: first - panels.RecentTicks + 1}}, track, tick, "")
}

func writeExcerpts(out io.Writer, r *replays.Recording, excerpts []excerpt, track int, tick int64, note string) error {
	s := summary{
		Tracks: []*trackSummary{}, InitialTick: tick, Note: note, ChunkTicks: chunkTicks, Headings: panels.Headings, TimelineMarks: theme.TimelineMarks,
		DefaultLayerName: theme.DefaultLayerName, ShapeFillOpacity: theme.ShapeFillOpacity,
		Colours: map[string]canvas.Colour{
			"background": theme.Background, "card": theme.Card, "raised": theme.Raised, "border": theme.Border, "foreground": theme.Foreground,
			"secondary": theme.Secondary, "muted": theme.Muted, "accent": theme.Accent, "warning": theme.Warning, "danger": theme.Danger,
		},
	}
	w := bufio.NewWriter(out)
	top := map[string]any{"Agent": r.Tracks()[track].Name, "Style": template.CSS(runtime.Must(files.ReadFile("page.css")))}
	if err := templates().ExecuteTemplate(w, "top", top); err != nil {
		return err
	}
	var readErr error
	backgrounds := backgroundWriter{out: w, ids: map[[32]byte]string{}}
	for _, e := range excerpts {
		t, err := writeTrack(w, r, e, len(s.Tracks), &backgrounds)
		readErr = cmp.Or(readErr, err)
		if t.End == t.First {
			continue
		}
		if e.track == track {
			s.InitialTrack = len(s.Tracks)
		}
		s.Tracks = append(s.Tracks, t)
	}
	err := templates().ExecuteTemplate(w, "bottom", map[string]any{"Summary": s, "Script": template.JS(bundleScript())})
	return cmp.Or(err, w.Flush(), readErr)
}
