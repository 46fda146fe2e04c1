package diagram

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/internal/lang/procedurelang"
)

// The dimensions of a drawing, in pixels.
const (
	nodeWidth  = 200
	nodeHeight = 40
	tagHeight  = 22
	lineHeight = 14
	rowGap     = 22
	margin     = 16
	trackWidth = 10
	topOffset  = 84
	// maxLabelRunes is the longest line that fits in a node.
	maxLabelRunes = 30
)

const style = `text{font:12px sans-serif;text-anchor:middle;fill:#1c2430}.name{font-weight:bold}.note{font-size:11px;fill:#566070}
.edge{fill:none;stroke:#566070;marker-end:url(#arrow)}.node{fill:#fff;stroke:#1c2430}.decision,.loop{fill:#fff4d6}.wait{stroke-dasharray:5 3}
.milestone,.terminal{fill:#dff3e3}.fail{fill:#fde0dd}.label{fill:#eef1f5;stroke:#aab2bd}
.visited,.current{stroke:#0b63ce;stroke-width:2}.edge.visited{marker-end:url(#visited-arrow)}.current{stroke-width:4}`

// track is a vertical line to the right of a lane, for an edge that passes other nodes.
type track struct{ lane, index int }

type drawing struct {
	*graph
	strings.Builder
	path        *runPath
	tracks      map[edge]track
	laneX       []int // the left edge of each lane, and then the total width
	nodeCentreY []int // indexed by node
}

// RenderSVG draws a procedure. If entries is the log of a run, it highlights the run's path.
func RenderSVG(program *procedurelang.Procedure, entries []procedure.Entry) string {
	d := &drawing{graph: newGraph(program), tracks: map[edge]track{}}
	d.path = tracePath(d.graph, entries)
	height := d.computeLayout()
	width := d.laneX[len(d.lanes)]
	d.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">`, width, height)
	d.printf(`<style>%s</style>`, style)
	const marker = `<marker id="%s" viewBox="0 0 8 8" refX="8" refY="4" markerUnits="userSpaceOnUse" markerWidth="8" markerHeight="8" orient="auto"><path d="M0 0L8 4L0 8z" fill="%s"/></marker>`
	d.printf(marker, "arrow", "#566070")
	d.printf(marker, "visited-arrow", "#0b63ce")
	d.printf(`<rect width="%d" height="%d" fill="#fff"/>`, width, height)
	d.drawText(width/2, 22, "name", program.Name)
	for i, lane := range d.lanes {
		d.printf(`<rect class="lane" x="%d" y="34" width="%d" height="%d" fill="%s" stroke="#d5dae1"/>`, d.laneX[i], d.laneX[i+1]-d.laneX[i], height-34, []string{"#fafbfc", "#f2f5f9"}[i%2])
		d.drawText(d.getLaneCentre(i), 56, "name", lane)
	}
	// Edges share tracks, so the visited ones are drawn last.
	for _, isVisited := range []bool{false, true} {
		for _, e := range d.edges {
			if d.path.visitedEdges[e] == isVisited {
				d.drawEdge(e)
			}
		}
	}
	for i := range d.nodes {
		d.drawNode(i)
	}
	d.printf(`</svg>`)
	return d.String()
}

func (d *drawing) printf(format string, args ...any) { fmt.Fprintf(&d.Builder, format+"\n", args...) }

func (d *drawing) getLaneCentre(lane int) int { return d.laneX[lane] + margin + nodeWidth/2 }

func (n node) getHeight() int {
	if n.note == "" {
		return tagHeight + lineHeight*(len(wrapText(n.name))-1)
	}
	return nodeHeight
}

func (d *drawing) computeLayout() (height int) {
	// Edges with a common source or target share a track. Other edges share one only if they do not overlap.
	used := make([][][]edge, len(d.lanes))
	for _, e := range d.edges {
		if e.to == e.from+1 {
			continue
		}
		lane := 0
		for _, n := range d.nodes[min(e.from, e.to) : max(e.from, e.to)+1] {
			lane = max(lane, n.lane)
		}
		index := slices.IndexFunc(used[lane], func(others []edge) bool { return !slices.ContainsFunc(others, e.overlaps) })
		if index < 0 {
			index, used[lane] = len(used[lane]), append(used[lane], nil)
		}
		used[lane][index], d.tracks[e] = append(used[lane][index], e), track{lane, index}
	}
	d.laneX = []int{0}
	for lane := range d.lanes {
		d.laneX = append(d.laneX, d.laneX[lane]+nodeWidth+2*margin+trackWidth*len(used[lane]))
	}
	height = topOffset - margin
	for _, n := range d.nodes {
		d.nodeCentreY, height = append(d.nodeCentreY, height+n.getHeight()/2), height+n.getHeight()+rowGap
	}
	return height
}

func (e edge) overlaps(other edge) bool {
	return e.from != other.from && e.to != other.to && min(e.from, e.to) <= max(other.from, other.to) && min(other.from, other.to) <= max(e.from, e.to)
}

func (d *drawing) drawEdge(e edge) {
	from, to := d.nodes[e.from], d.nodes[e.to]
	class := "edge"
	if d.path.visitedEdges[e] {
		class += " visited"
	}
	t, hasTrack := d.tracks[e]
	if !hasTrack {
		y := d.nodeCentreY[e.from] + from.getHeight()/2
		d.printf(`<path class="%s" d="M%d %dv%dH%dv%d"/>`, class, d.getLaneCentre(from.lane), y, rowGap/3, d.getLaneCentre(to.lane), rowGap-rowGap/3)
		return
	}
	d.printf(`<path class="%s" d="M%d %dH%dV%dH%d"/>`, class, d.getLaneCentre(from.lane), d.nodeCentreY[e.from]+5,
		d.getLaneCentre(t.lane)+nodeWidth/2+margin+trackWidth*t.index, d.nodeCentreY[e.to]-5, d.getLaneCentre(to.lane)+nodeWidth/2)
}

func (d *drawing) drawNode(i int) {
	n := d.nodes[i]
	x, y, class := d.getLaneCentre(n.lane), d.nodeCentreY[i], "node "+n.kind
	switch {
	case i == d.path.current:
		class += " current"
	case d.path.visitedNodes[i]:
		class += " visited"
	}
	d.printf(`<g><title>%s</title>`, escapeXML(strings.TrimSpace(n.name+" "+n.note)))
	if n.kind == procedurelang.DecisionStep || n.kind == procedurelang.LoopStep {
		d.printf(`<path class="%s" d="M%d %dl14 -%dh%dl14 %[4]dl-14 %[4]dh-%[5]dz"/>`, class, x-nodeWidth/2, y, nodeHeight/2, nodeWidth-28)
	} else {
		d.printf(`<rect class="%s" x="%d" y="%d" width="%d" height="%d" rx="%d"/>`, class, x-nodeWidth/2, y-n.getHeight()/2, nodeWidth, n.getHeight(), 4+max(nodeHeight-n.getHeight(), 0)/3)
	}
	if n.note == "" {
		lines := wrapText(n.name)
		for row, line := range lines {
			d.drawText(x, y+4+lineHeight*row-lineHeight*(len(lines)-1)/2, "", line)
		}
	} else {
		d.drawText(x, y-2, "name", n.name)
		d.drawText(x, y+13, "note", n.note)
	}
	d.printf(`</g>`)
}

// wrapText splits text at spaces into lines of at most maxLabelRunes. A longer word has a line of its own.
func wrapText(text string) []string {
	lines := []string{""}
	for word := range strings.FieldsSeq(text) {
		last := &lines[len(lines)-1]
		if *last != "" && utf8.RuneCountInString(*last+word) >= maxLabelRunes {
			lines = append(lines, word)
		} else {
			*last = strings.TrimSpace(*last + " " + word)
		}
	}
	return lines
}

func (d *drawing) drawText(x, y int, class, text string) {
	if runes := []rune(text); len(runes) > maxLabelRunes {
		text = string(runes[:maxLabelRunes-1]) + "…"
	}
	d.printf(`<text class="%s" x="%d" y="%d">%s</text>`, class, x, y, escapeXML(text))
}

// escapeXML escapes markup in text, and replaces the control characters that XML forbids.
func escapeXML(text string) string {
	return html.EscapeString(strings.Map(func(c rune) rune { return max(c, ' ') }, text))
}
