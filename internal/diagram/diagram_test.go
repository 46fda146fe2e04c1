package diagram

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/runtime"
)

var sample = runtime.Must(procedurelang.Check(core.Source{Text: `procedure p
	output ok: bool
	task begin { writes ok = false }
	loop mend at most 2 { reads ok  while not ok  do {
		task ask by human foreman { hears "<script>&" writes ok = true  hears "no" { fail refused } }
	} }
	task file by external { on error { finish } }`}, nil))

func TestTheEdgesMatchTheControlFlow(t *testing.T) {
	g := newGraph(sample)
	var actual []string
	for _, e := range g.edges {
		actual = append(actual, g.nodes[e.from].name+">"+g.nodes[e.to].name)
	}
	const expected = "[start>begin begin>mend mend>while not ok while not ok>ask ask>“<script>&” ask>“no” “no”>fails: refused “<script>&”>mend " +
		"mend>otherwise otherwise>file file>on error on error>completed file>on success on success>completed] [rules foreman (human) external]"
	if fmt.Sprint(actual, g.lanes) != expected {
		t.Error(actual, g.lanes)
	}
}

func TestAPhraseStaysTextAndOneStepIsCurrent(t *testing.T) {
	svg := RenderSVG(sample, []procedure.Entry{{Event: procedure.Started}, {Event: procedure.Asked, Step: "ask"}})
	if err := xml.Unmarshal([]byte(svg), new(struct{})); err != nil || strings.Contains(svg, "<script") ||
		strings.Count(svg, `class="lane"`) != 3 || strings.Count(svg, ` current"`) != 1 {
		t.Errorf("%v: %s", err, svg)
	}
}
