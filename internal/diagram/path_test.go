package diagram

import (
	"strings"
	"testing"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/runtime"
)

func TestTheHighlightedPathIsThePathOfTheRun(t *testing.T) {
	p := runtime.Must(procedure.Load(procedure.Source{Text: `procedure p
		input n: int 0..9
		loop twice at most 2 { do { milestone mark } }
		decision size { reads n  when n > 5 { fail large } }
		task pay by external { on declined { milestone note } }
		task ask by human { hears "yes"  hears "no" { fail refused } }`}, nil))
	const prefix = "start>twice twice>each round each round>mark mark>twice twice>after round 2 after round 2>size "
	const toPay = prefix + "size>otherwise otherwise>pay "
	for _, c := range []struct {
		inputs            string
		pay, ask          []procedure.Answer
		expected, current string
	}{
		{`{"n":6}`, nil, nil, prefix + "size>when n > 5 when n > 5>fails: large ", "fails: large"},
		{`{"n":1}`, nil, nil, toPay, "pay"},
		{`{"n":1}`, []procedure.Answer{{Failure: "error"}}, nil, toPay, "pay"},
		{`{"n":1}`, []procedure.Answer{{Failure: "declined"}}, nil, toPay + "pay>on declined on declined>note note>ask ", "ask"},
		{`{"n":1}`, []procedure.Answer{{}}, []procedure.Answer{{Phrase: "yes"}}, toPay + "pay>on success on success>ask ask>“yes” “yes”>completed ", "completed"},
	} {
		script := procedure.Script{Answers: map[string][]procedure.Answer{"pay": c.pay, "ask": c.ask}}
		result, g := runtime.Must(p.Run(t.Context(), procedure.Start{Inputs: []byte(c.inputs)}, script)), newGraph(p.Program())
		path, actual := tracePath(g, result.Entries), ""
		for _, e := range g.edges {
			if path.visitedEdges[e] {
				actual += g.nodes[e.from].name + ">" + g.nodes[e.to].name + " "
			}
		}
		if actual != c.expected || g.nodes[path.current].name != c.current {
			t.Errorf("got %s, ending at %s; expected %s, ending at %s", actual, g.nodes[path.current].name, c.expected, c.current)
		}
		if count := strings.Count(RenderSVG(p.Program(), result.Entries), `"edge visited"`); count != len(path.visitedEdges) {
			t.Errorf("%d edges are highlighted, expected %d", count, len(path.visitedEdges))
		}
	}
}
