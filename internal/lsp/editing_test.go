package lsp

import (
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/protocol"
)

func TestCompletion(t *testing.T) {
	c := startClient(t, newWorkspaceFiles())
	scenario := "scenario \"a\"\n  "
	task := "procedure a\ninput size: int 0..9\noutput sum: int 0..9\ntask t {\n  "
	// first lists the leading items, present some others, and absent some that must not be offered.
	for _, test := range []struct{ name, marked, first, present, absent string }{
		{"guard.bridle", "goal NEW when |\n" + guardPolicy, "battery", "margin heat reach since not doing", "ATTACK fire c"},
		{"guard.bridle", guardPolicy + "goal NEW when (bat|", "battery", "", "goal"},
		{"guard.bridle", guardPolicy + "goal NEW for e in noises when e.| { fire }", "distance", "", "id battery"},
		{"guard.bridle", guardPolicy + "let x = target.|", "id distance", "", "battery"},
		{"guard.bridle", guardPolicy + "goal NEW for e in | {", "contacts noises", "", "battery"},
		{"guard.bridle", guardPolicy + "goal NEW {\n  |\n}", "wait move fire", "", "battery timeout"},
		{"guard.bridle", guardPolicy + "goal NEW { move(|) }", "speed to", "", "battery"},
		{"guard.bridle", guardPolicy + "goal NEW { move(to: |", "floor loading_dock", "zone", ""},
		{"guard.bridle", guardPolicy + "goal NEW { fire | }", "", "when until timeout", "battery"},
		{"guard.bridle", guardPolicy + "goal NEW | { fire }", "", "when for sequence commit", "battery timeout"},
		{"guard.bridle", guardPolicy + "let x = doing SEARCH.|", "approach fire", "", "wait"},
		{"guard.bridle", guardPolicy + "fact x: |", "Zone bool int", "", "battery"},
		{"guard.bridle", guardPolicy + "fact x: bool |", "", "held fresh event", "battery"},
		{"guard.bridle", guardPolicy + "order \"a\" forbids |", "", "ATTACK legs move", "battery"},
		{"guard.bridle", guardPolicy + "order \"a {k: |}\" forbids legs", "Zone", "", "battery"},
		{"guard.bridle", guardPolicy + "fa|", "", "fact goal invariant", "and forbids"},
		{"guard.bridle", guardPolicy + "# ba|", "", "", "battery fact"},
		{"units/sniper.bridle", sniperPolicy + "override goal |", "ATTACK SEARCH", "", "battery"},
		{"units/sniper.bridle", sniperPolicy + "let x = |", "battery", "", ""},
		{"guard.scenarios", scenario + "|", "", "set expect", "battery"},
		{"guard.scenarios", scenario + "set |", "", "battery reach", "heat"},
		{"guard.scenarios", scenario + "set zone = |", "floor loading_dock", "unknown", "battery"},
		{"guard.scenarios", scenario + "expect |", "", "ATTACK heat fallback", "battery"},
		{"a.flow", task + "|\n}", "", "reads writes", "size"},
		{"a.flow", task + "reads |", "size sum", "", "reads"},
		{"a.flow", task + "writes sum = |\n}", "size", "round", ""},
		{"a.flow", task + "calls |\n}", "double invoice", "", "a"},
		{"a.flow", task + "calls double\n  passes |\n}", "amount", "", ""},
	} {
		c.setBuffer("guard.bridle", guardPolicy)
		c.setBuffer(test.name, strings.Replace(test.marked, "|", "", 1))
		list, _ := must(c.Completion(c.ctx, &protocol.CompletionParams{TextDocumentPositionParams: c.findPosition(test.name, test.marked)})).(*protocol.CompletionList)
		var labels []string
		for _, item := range list.Items {
			labels = append(labels, item.Label)
		}
		isOffered := func(word string) bool { return slices.Contains(labels, word) }
		if !strings.HasPrefix(strings.Join(labels, " "), test.first) || slices.ContainsFunc(strings.Fields(test.absent), isOffered) ||
			len(slices.DeleteFunc(strings.Fields(test.present), isOffered)) > 0 {
			t.Errorf("%q offers %v, expected first %q, also %q, and not %q", strings.Replace(test.marked, guardPolicy, "", 1), labels, test.first, test.present, test.absent)
		}
	}
}

func TestQuickFixes(t *testing.T) {
	c := startClient(t, newWorkspaceFiles())
	// Each case breaks a file by a replacement. A fix must give the original, or the replacement in fixed.
	for _, test := range []struct{ name, original, broken, fixed string }{
		{"guard.bridle", "= battery * 2", "= batery * 2", ""},
		{"guard.bridle", "reach and heat", "reach&&heat", ""},
		{"guard.bridle", "move.to == z", "move.to = z", ""},
		{"guard.bridle", "move.to == z", "to == z", ""},
		{"guard.bridle", "fire when any", "fire WHEN any", ""},
		{"guard.bridle", "speed: decimal", "speed: float", ""},
		{"guard.bridle", "to: loading_dock", "to: elsewhere", ""},
		{"guard.bridle", "tick 100 ms", "tick 100 msec", ""},
		{"guard.bridle", "# Per", "// Per", ""},
		{"guard.bridle", "- 50\n", "- 50;\n", ""},
		{"guard.bridle", "heat < 90 { fire }", "heat < 90 { fire weight 2 }", "heat < 90 random { fire weight 2 }"},
		{"guard.bridle", "speed: 1.0", "speed: battery", "speed: clamp(battery, 0.0, 2.0)"},
		{"guard.bridle", "tick 100 ms\n", "let pause = 2 s\n", "tick 100 ms\nlet pause = 2 s\n"},
		{"units/sniper.bridle", "override goal", "goal", ""},
		{"guard.scenarios", "ATTACK.fire", "ATACK.fire", ""},
		{"double.flow", "  reads amount\n", "", ""},
	} {
		original := newWorkspaceFiles()[test.name]
		broken := strings.Replace(original, test.original, test.broken, 1)
		expected := original
		if test.fixed != "" {
			expected = strings.Replace(original, test.original, test.fixed, 1)
		}
		c.setBuffer(test.name, broken)
		id := c.getIdentifier(test.name)
		var titles []string
		isFixed := false
		for _, offered := range must(c.CodeAction(c.ctx, &protocol.CodeActionParams{TextDocument: id, Range: c.receiveDiagnostics(test.name)[0].Range})) {
			action, _ := offered.(*protocol.CodeAction)
			titles = append(titles, action.Title)
			isFixed = isFixed || applyTextEdits(broken, action.Edit.Changes[id.URI]) == expected
		}
		if !isFixed {
			t.Errorf("%q in place of %q is not fixed by any of %q", test.broken, test.original, titles)
		}
		c.setBuffer(test.name, original)
	}
}

func TestAHintInProseIsNoQuickFix(t *testing.T) {
	c := startClient(t, nil)
	c.setBuffer("a.bridle", guardPolicy+"fact x: int 9..0\n")
	diagnostic := c.waitForDiagnostic("a.bridle", "write the lower end first")
	expectEqual(t, len(must(c.CodeAction(c.ctx, &protocol.CodeActionParams{TextDocument: c.getIdentifier("a.bridle"), Range: diagnostic.Range}))), 0)
}

func (c *testClient) formatFile(name string) string {
	return applyTextEdits(c.texts[name], must(c.Formatting(c.ctx, &protocol.DocumentFormattingParams{TextDocument: c.getIdentifier(name)})))
}

func TestFormatting(t *testing.T) {
	c := startClient(t, nil)
	for _, test := range [][3]string{
		{"a.bridle", "\ufeffagent  é\r\nfact x:bool\r\n\r\n\r\ngoal G{\r\nfire}", "\ufeffagent é\r\nfact x: bool\r\n\r\ngoal G {\r\n  fire }\r\n"},
		{"a.bridle", "goal G when x < {  \nfire\n   }\n", "goal G when x < {\n  fire\n}\n"},
		{"a.flow", strings.ReplaceAll(invoiceProcedure, "\n  ", " \n\t\t"), invoiceProcedure},
		{"a.flow", "task a {\n      reads x \n", "task a {\n      reads x\n"},
		{"a.scenarios", "\n # one\n  scenario \"a\"\n# two\nset a = [\n{ x: 1 }\n]\n\n\n", "# one\nscenario \"a\"\n  # two\n  set a = [\n    { x: 1 }\n  ]\n"},
	} {
		c.setBuffer(test[0], test[1])
		expectEqual(t, c.formatFile(test[0]), test[2])
	}
}

func TestFormattingKeepsTheExampleProceduresAndScenarios(t *testing.T) {
	files := readExamples(t)
	c := startClient(t, files)
	for name, text := range files {
		if getLanguage(name) != policyLanguage {
			expectEqual(t, c.formatFile(name), text)
		}
	}
}
